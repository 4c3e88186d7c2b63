"""The state that all requests share: the settings, the tagger and admission control."""

from dataclasses import dataclass, replace

from flask import current_app

from tagwell.app.admission import Admission, has_waited, seconds_left
from tagwell.core.settings import Settings
from tagwell.model import Tagger

LIBRARY_API = ("photos", "albums", "teach")  # the names of its blueprints
DEADLINE_ROUNDING = 0.01  # seconds. Messages show the deadline.


@dataclass(frozen=True)
class Service:
    settings: Settings
    tagger: Tagger
    admission: Admission
    has_library: bool = False


def service() -> Service:
    """For a request that has waited in a queue, the deadline in its settings is the time that is left."""
    shared: Service = current_app.extensions["tagwell"]
    if not has_waited():
        return shared
    seconds = max(DEADLINE_ROUNDING, round(seconds_left(), 2))
    return replace(shared, settings=shared.settings.model_copy(update={"deadline_seconds": seconds}))
