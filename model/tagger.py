"""A loaded model. The pages, the API and the command line all get their tags from it."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from PIL import Image

from tagwell.model.decode import Decoder, Source
from tagwell.model.encoding import Encoder, encode, picture_or_error, to_pixels
from tagwell.model.errors import PhotoError
from tagwell.model.features import Features
from tagwell.model.head import Head, Tag
from tagwell.model.machine import keep_numpy_to_one_thread, uses_gpu
from tagwell.model.onnx_encoder import OnnxEncoder
from tagwell.model.prepare import prepare_bundle, prepare_checkpoint
from tagwell.model.settings import Device, Settings
from tagwell.model.stream import Item, Result, in_order


class Tagger:
    """Load it once. It is safe to share between threads."""

    def __init__(
        self,
        encoder: Encoder,
        head: Head,
        settings: Settings,
        training: dict[str, Any] | None = None,
        backbone: str = "",
    ) -> None:
        self.encoder = encoder
        self.head = head
        self.training = training or {}  # as in the checkpoint
        self.backbone = backbone  # its name
        self.decoder = Decoder(settings)
        self._threads = settings.threads
        self._turns = threading.Semaphore(settings.threads)  # more photos at once would only take more memory

    @classmethod
    def load(
        cls, checkpoint: str | os.PathLike[str] | None = None, *, device: Device | None = None, many: bool = False
    ) -> "Tagger":
        """Load a checkpoint: by default TAGWELL_MODEL, or else the built-in tagger.

        With `many`, each photo gets a core of its own. That suits `tag_many`, and makes a lone photo wait longer.
        """
        return cls.from_settings(Settings.read(model=checkpoint and os.fspath(checkpoint), device=device), many=many)

    @classmethod
    def from_settings(cls, settings: Settings, *, many: bool = False, cluster: str | None = None) -> "Tagger":
        """`cluster` is the address of a Dask scheduler, on whose workers streams of photos then run."""
        if cluster:
            from tagwell.model.cluster import ClusterTagger

            return ClusterTagger(cluster, settings)
        if uses_gpu(settings.device):
            from tagwell.model.checkpoint import Checkpoint
            from tagwell.model.torch_encoder import TorchEncoder

            checkpoint = Checkpoint.load(prepare_checkpoint(settings))
            encoder = TorchEncoder(checkpoint.backbone, "cuda")
            return cls(encoder, checkpoint.head, settings, checkpoint.training, checkpoint.backbone.name)
        bundle = prepare_bundle(settings)
        compiled = OnnxEncoder(bundle.encoder, 1 if many else settings.threads)
        return cls(compiled, bundle.head, settings, bundle.training, bundle.backbone)

    def tag(self, photo: Source, *, top: int | None = None, every: bool = False) -> list[Tag]:
        """Best first: the tags at or over their thresholds, or else the `top` best, or `every` one.

        A single-label model has no thresholds, and gives its one best class.
        Raises `PhotoError` if the photo cannot be read.
        """
        return self.head.tags(self.look_at(photo)[1], top=top, every=every)

    def tag_many(
        self, photos: Iterable[Source], *, top: int | None = None, every: bool = False
    ) -> Iterator[list[Tag] | PhotoError]:
        """As `tag`, on all cores, in order. A photo that cannot be read yields its error, and stops nothing."""
        return self.spread(partial(_tags, top=top, every=every), photos)

    def look_at(self, photo: Source) -> tuple[Image.Image, Features]:
        """The photo, small and upright, and its features."""
        with self._turns:
            picture = self.decoder.decode(photo, self.encoder.preprocessing.size)
            return picture, self.features(picture)

    def features(self, picture: Image.Image) -> Features:
        """Of a picture that `self.decoder` gave."""
        return encode(self.encoder, [to_pixels(picture, self.encoder.preprocessing)])[0]

    def features_many(self, photos: Iterable[Source]) -> Iterator[Features | PhotoError]:
        return self.spread(_features, photos)

    def look_at_batch(self, photos: Sequence[Source]) -> list[tuple[Image.Image, Features] | PhotoError]:
        """As `look_at`, for as many photos as the encoder takes at once."""
        needs = self.encoder.preprocessing
        pictures = [picture_or_error(self.decoder, photo, needs.size) for photo in photos]
        features = iter(
            encode(self.encoder, [to_pixels(one, needs) for one in pictures if isinstance(one, Image.Image)])
        )
        return [one if isinstance(one, PhotoError) else (one, next(features)) for one in pictures]

    def spread(self, work: Callable[["Tagger", list[Item]], list[Result]], items: Iterable[Item]) -> Iterator[Result]:
        """Run `work` on batches of the items, on all cores. While one thread encodes, the others decode."""
        threads = self._threads + 1
        with keep_numpy_to_one_thread(), ThreadPoolExecutor(threads) as pool:
            yield from in_order(
                lambda batch: pool.submit(work, self, batch), items, self.encoder.batch_size, 4 * threads
            )


def _tags(tagger: Tagger, photos: list[Source], top: int | None, every: bool) -> list[list[Tag] | PhotoError]:
    results = _features(tagger, photos)
    return [one if isinstance(one, PhotoError) else tagger.head.tags(one, top=top, every=every) for one in results]


def _features(tagger: Tagger, photos: list[Source]) -> list[Features | PhotoError]:
    return [seen if isinstance(seen, PhotoError) else seen[1] for seen in tagger.look_at_batch(photos)]
