"""A loaded model. The pages, the API and the command line all get their tags from it."""

import os
import threading
from collections.abc import Iterable, Iterator
from typing import Any

from PIL import Image

from tagwell.model.decode import Decoder, Source
from tagwell.model.encoding import Encoder, encode, encode_stream, to_pixels
from tagwell.model.errors import PhotoError
from tagwell.model.features import Features
from tagwell.model.head import Head, Tag
from tagwell.model.machine import uses_gpu
from tagwell.model.onnx_encoder import OnnxEncoder
from tagwell.model.prepare import prepare_bundle, prepare_checkpoint
from tagwell.model.settings import Device, Settings


class Tagger:
    """Load it once. It is safe to share between threads."""

    def __init__(
        self, encoder: Encoder, head: Head, settings: Settings, training: dict[str, Any] | None = None
    ) -> None:
        self.encoder = encoder
        self.head = head
        self.training = training or {}  # as in the checkpoint
        self.decoder = Decoder(settings)
        self._threads = settings.threads
        self._turns = threading.Semaphore(settings.threads)  # more photos at once would only take more memory

    @classmethod
    def load(cls, checkpoint: str | os.PathLike[str] | None = None, *, device: Device | None = None) -> "Tagger":
        """Load a checkpoint: by default TAGWELL_MODEL, or else the built-in tagger."""
        return cls.from_settings(Settings.read(model=checkpoint and os.fspath(checkpoint), device=device))

    @classmethod
    def from_settings(cls, settings: Settings) -> "Tagger":
        if uses_gpu(settings.device):
            from tagwell.model.checkpoint import Checkpoint
            from tagwell.model.torch_encoder import TorchEncoder

            checkpoint = Checkpoint.load(prepare_checkpoint(settings))
            return cls(TorchEncoder(checkpoint.backbone, "cuda"), checkpoint.head, settings, checkpoint.training)
        bundle = prepare_bundle(settings)
        return cls(OnnxEncoder(bundle.encoder, settings.threads), bundle.head, settings, bundle.training)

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
        for result in self.features_many(photos):
            yield result if isinstance(result, PhotoError) else self.head.tags(result, top=top, every=every)

    def look_at(self, photo: Source) -> tuple[Image.Image, Features]:
        """The photo, small and upright, and its features."""
        with self._turns:
            picture = self.decoder.decode(photo, self.encoder.preprocessing.size)
            return picture, self.features(picture)

    def features(self, picture: Image.Image) -> Features:
        """Of a picture that `self.decoder` gave."""
        return encode(self.encoder, [to_pixels(picture, self.encoder.preprocessing)])[0]

    def features_many(self, photos: Iterable[Source]) -> Iterator[Features | PhotoError]:
        return encode_stream(self.encoder, self.decoder, photos, self._threads + 1)
