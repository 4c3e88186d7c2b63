"""What every request shares: the settings and the loaded model."""

from concurrent.futures import ThreadPoolExecutor

from flask import current_app
from PIL import Image

from tagwell.model import Settings, Tagger
from tagwell.model.decode import Source
from tagwell.model.features import Features


class Service:
    def __init__(self, settings: Settings, tagger: Tagger) -> None:
        self.settings = settings
        self.tagger = tagger
        # More photos at once than cores would only take more memory, and each thread keeps some of what it has used.
        self._workers = ThreadPoolExecutor(settings.threads)

    def look_at(self, photo: Source) -> tuple[Image.Image, Features]:
        def work() -> tuple[Image.Image, Features]:
            picture = self.tagger.decoder.decode(photo)
            return picture, self.tagger.features(picture)

        return self._workers.submit(work).result()


def service() -> Service:
    return current_app.extensions["tagwell"]
