"""From photos to features, one at a time or as a stream that keeps every core busy."""

import itertools
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Protocol

import numpy as np
from PIL import Image

from tagwell.model.backbones import Preprocessing
from tagwell.model.decode import Decoder, Source
from tagwell.model.errors import PhotoError
from tagwell.model.features import Features
from tagwell.model.machine import keep_numpy_to_one_thread


class Encoder(Protocol):
    space: str
    preprocessing: Preprocessing
    precision: str
    batch_size: int

    def run(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As `Network.forward`, for up to `batch_size` photos. Safe to call from several threads."""


def to_pixels(picture: Image.Image, preprocessing: Preprocessing) -> np.ndarray:
    square = (preprocessing.size, preprocessing.size)
    return np.asarray(picture.resize(square, Image.Resampling[preprocessing.resample.upper()]))


def pixels_or_error(decoder: Decoder, source: Source, preprocessing: Preprocessing) -> np.ndarray | PhotoError:
    try:
        return to_pixels(decoder.decode(source, preprocessing.size), preprocessing)
    except PhotoError as error:
        return type(error)(*error.args)  # without its traceback, which holds the half-read picture


def encode(encoder: Encoder, pixels: Sequence[np.ndarray]) -> list[Features]:
    if not pixels:
        return []
    return [Features.from_network(*outputs) for outputs in zip(pixels, *encoder.run(np.stack(pixels)), strict=True)]


def encode_stream(
    encoder: Encoder, decoder: Decoder, sources: Iterable[Source], threads: int
) -> Iterator[Features | PhotoError]:
    """Yield one result for each source, in order. While one thread encodes its batch, the others decode theirs."""

    def work(batch: list[Source]) -> list[Features | PhotoError]:
        results = [pixels_or_error(decoder, source, encoder.preprocessing) for source in batch]
        features = iter(encode(encoder, [result for result in results if isinstance(result, np.ndarray)]))
        return [result if isinstance(result, PhotoError) else next(features) for result in results]

    remaining = iter(sources)
    pending: deque[Future[list[Features | PhotoError]]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        with keep_numpy_to_one_thread():
            while batch := list(itertools.islice(remaining, encoder.batch_size)):
                pending.append(pool.submit(work, batch))
                if len(pending) > 4 * threads:
                    yield from pending.popleft().result()
            while pending:
                yield from pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
