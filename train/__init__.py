"""Makes checkpoints from tag names, photos and labels, and evaluates them. Start with `new`, `train` and `evaluate`."""

from typing import TYPE_CHECKING

from tagwell.core.lazy import lazy_attributes

if TYPE_CHECKING:
    from tagwell.train.api import Result, evaluate, train
    from tagwell.train.finetune.config import TrainingConfig
    from tagwell.train.from_names import new

__all__ = ["Result", "TrainingConfig", "evaluate", "new", "train"]

__getattr__ = lazy_attributes(
    dict.fromkeys(__all__, "train.api") | {"TrainingConfig": "train.finetune.config", "new": "train.from_names"}
)
