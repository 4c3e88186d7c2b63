"""What every request shares."""

from dataclasses import dataclass

from flask import current_app

from tagwell.app.admission import Admission
from tagwell.model import Settings, Tagger


@dataclass(frozen=True)
class Service:
    settings: Settings
    tagger: Tagger
    admission: Admission
    has_library: bool = False


def service() -> Service:
    return current_app.extensions["tagwell"]
