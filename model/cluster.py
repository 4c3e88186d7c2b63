"""A tagger whose batches run on a dask.distributed cluster. Dask schedules them, and runs again what a worker loses."""

import logging
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from tagwell.model.errors import TagwellError
from tagwell.model.head import Head
from tagwell.model.machine import keep_numpy_to_one_thread
from tagwell.model.onnx_encoder import OnnxEncoder
from tagwell.model.prepare import prepare_bundle
from tagwell.model.settings import Settings
from tagwell.model.stream import Item, Result, in_order
from tagwell.model.tagger import Tagger

try:
    from distributed import Client, KilledWorker, WorkerPlugin, get_worker
except ImportError:
    raise TagwellError('--cluster needs Dask. In the clone, run: pip install ".[cluster]"') from None

log = logging.getLogger(__name__)

BATCH_SIZE = 16  # about a second's work, beside which a task's overhead is small
CONNECT_SECONDS = 10
LIMITS = ("max_megapixels",)  # the settings that decide a result. A worker has its own for its cores and memory.


class ClusterTagger(Tagger):
    """Workers read the photos themselves, so each must see them at the same full paths."""

    def __init__(self, address: str, settings: Settings) -> None:
        if settings.device == "cuda":
            raise TagwellError("A cluster's workers run on their CPUs. Leave out --device cuda, or --cluster.")
        bundle = prepare_bundle(settings)
        super().__init__(OnnxEncoder(bundle.encoder, 1), bundle.head, settings, bundle.training, bundle.backbone)
        self._address, self._encoder_file = address, bundle.encoder
        self._limits = {name: getattr(settings, name) for name in LIMITS}

    def spread(self, work: Callable[[Tagger, list[Item]], list[Result]], items: Iterable[Item]) -> Iterator[Result]:
        try:
            client = Client(self._address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise TagwellError(f"No Dask scheduler answers at {self._address}. Give it as tcp://HOST:8786.") from error
        model = _Model(self._encoder_file.read_bytes(), self.head, self._limits)
        with client:
            try:
                client.register_plugin(model)  # which also reaches the workers that join later
                if not (threads := sum(client.nthreads().values())):
                    log.info("Waiting for the cluster's first worker")
                tasks = client.get_executor(pure=False)

                def submit(batch: list[Item]) -> Future[list[Result]]:
                    return tasks.submit(partial(_run, model.name, work, batch))  # or Dask would search it for tasks

                yield from in_order(submit, items, BATCH_SIZE, 4 * threads + 64)
            except KilledWorker as error:
                raise TagwellError("One batch killed several workers in turn. Give them more memory.") from error
            except ImportError as error:
                raise TagwellError(f"Install this version of tagwell on the whole cluster: {error}.") from error
            except (CancelledError, OSError) as error:
                raise TagwellError(f"The scheduler at {self._address} has gone. Start it again.") from error
            finally:
                with suppress(Exception):  # whatever went wrong above says more
                    client.unregister_worker_plugin(model.name)


class _Model(WorkerPlugin):
    """The compiled model goes to each worker once, so they need no download or PyTorch, and run one encoder."""

    def __init__(self, encoder: bytes, head: Head, limits: dict[str, Any]) -> None:
        self.name = f"tagwell-{uuid.uuid4().hex}"
        self._encoder, self._head, self._limits = encoder, head, limits

    def setup(self, worker: Any) -> None:
        keep_numpy_to_one_thread()
        with tempfile.TemporaryDirectory() as scratch:
            (path := Path(scratch, "encoder.onnx")).write_bytes(self._encoder)
            self.tagger = Tagger(OnnxEncoder(path, 1), self._head, Settings.read(**self._limits))
        self._encoder = b""


def _run(name: str, work: Callable[[Tagger, list[Item]], list[Result]], batch: list[Item]) -> list[Result]:
    tagger = get_worker().plugins[name].tagger  # type: ignore[attr-defined]
    return [result for item in batch for result in work(tagger, [item])]
