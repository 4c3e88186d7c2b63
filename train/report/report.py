"""The `Report` of a training or evaluation, which the page, the JSON and the terminal all show."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from sklearn.metrics import precision_recall_curve

from tagwell.train.data.dataset import FEW_EXAMPLES, UNKNOWN, YES, Dataset, Problem, ProblemKind, abridged
from tagwell.train.metrics import Metrics, TagMetrics, percent
from tagwell.train.report import error_analysis
from tagwell.train.report.agreement import Distillation
from tagwell.train.report.confusion import Confusion, count_confusions
from tagwell.train.report.error_analysis import Disagreement, ExampleNeed, GalleryPhoto, LabelNoise, Predictions

RECALLS = np.linspace(0, 1, 21)
LOW_AP = 0.6
MANY_TAGS = 20
WEAK_F1, MAX_WEAKEST = 0.9, 3


@dataclass(frozen=True)
class Report:
    scored_on: str  # in words, such as "1,255 test photos"
    metrics: Metrics
    names_alone: Metrics | None  # of the zero-shot model, on the same photos
    distillation: Distillation | None
    method: str | None  # as in a checkpoint's `training`
    history: list[dict[str, Any]]  # the loss against the photos fitted on, or against epochs
    tuning: dict[str, Any] | None  # this and the next, as in a checkpoint's `training`
    compared: dict[str, dict[str, float | None]] | None
    confusion: list[Confusion]  # of a single-label model
    curves: dict[str, list[float]]  # each tag's precision at `RECALLS`
    gallery: list[GalleryPhoto]
    mistakes: list[Disagreement]
    suspects: list[Disagreement]
    label_noise: LabelNoise | None  # only a model that was fitted to labels is calibrated enough to tell
    wants: list[ExampleNeed]
    problems: tuple[Problem, ...]
    fingerprint: str
    validation: Metrics | None = None  # where `metrics` is on a test split
    validated_on: str = ""

    @property
    def is_scored(self) -> bool:
        """With a teacher and no test split, nothing is."""
        return bool(self.metrics.photos)

    @property
    def headline(self) -> dict[str, float | None]:
        if self.distillation and not self.is_scored:
            return {"agreement with the teacher": self.distillation.agreement}
        return self.metrics.headline

    @property
    def weakest(self) -> list[TagMetrics]:
        return [tag for tag in self.metrics.weakest_first if tag.f1 is not None and tag.f1 < WEAK_F1][:MAX_WEAKEST]

    @property
    def gain(self) -> str:
        """Over names alone, in a sentence."""
        if not self.names_alone:
            return ""
        (name, now), before = next(iter(self.metrics.headline.items())), next(iter(self.names_alone.headline.values()))
        if now is None or before is None:
            return ""
        source = "training" if self.method == "distilled" else "the labels"
        points = round(100 * now, 1) - round(100 * before, 1)
        change = f"gained {points:.1f}" if points >= 0 else f"cost {-points:.1f}"
        return f"Names alone give {self.names_alone.figures}, so {source} {change} points of {name}."

    @property
    def summary(self) -> list[str]:
        """In sentences, with the main figures last."""
        lines = []
        if (taught := self.distillation) and taught.agreement is None:
            lines.append("Neither it nor its teacher finds these tags in any photo, so it had nothing to learn from.")
        elif taught:
            lines.append(
                f"It agrees with its teacher on {percent(taught.agreement)}% of the tags that either gives, by "
                "cross-validation. That is not accuracy: both can be wrong together."
            )
        if self.validation:
            lines.append(f"On {self.validated_on}: {self.validation.summary}")
        lines += [self.gain] if self.gain else []
        return [*lines, f"On {self.scored_on}: {self.metrics.summary}"] if self.is_scored else lines

    @property
    def advice(self) -> list[str]:
        """What to do next, the most useful first."""
        steps, tags = [], self.metrics.tags
        if self.metrics.accuracy is not None and self.metrics.accuracy < min(0.6, 1.5 / len(tags)):
            steps.append(
                'It does little better than chance. If the folders are albums, and not classes, give --tags "a,b,c".'
            )
        if weakest := [f"{tag.name} (F1 {percent(tag.f1)})" for tag in self.weakest]:
            kind = "classes" if self.metrics.single_label else "tags"
            steps.append(f"Look at the mistakes of the weakest {kind}: {', '.join(weakest)}.")
        if lost := sum(problem.kind in (ProblemKind.MISSING, ProblemKind.BROKEN) for problem in self.problems):
            steps.append(f"Find or mend the missing and broken photos: {lost} in all.")
        if unscored := [tag.name for tag in tags if tag.examples and tag.f1 is None]:
            steps.append(f"Add photos without {abridged(unscored)}. With no noes, a tag cannot be scored.")
        if self.label_noise and self.label_noise.is_significant:
            steps.append(
                f"Review the labels that the model doubts. It is all but certain against {self.label_noise.outliers}, "
                f"where right labels would give about {self.label_noise.expected:.0f}."
            )
        good = {tag.name for tag in tags if (tag.f1 or 0) >= WEAK_F1}
        if wanted := [want.tag for want in self.wants if want.tag not in good][:MAX_WEAKEST]:
            steps.append(f"Add examples of {', '.join(wanted)}. More would probably help there most.")
        if weak := [tag.name for tag in tags if tag.examples >= FEW_EXAMPLES and (tag.average_precision or 1) < LOW_AP]:
            steps.append(f"Check that {abridged(weak)} were labelled consistently. Their average precision is low.")
        return steps + (_after_distillation(self.distillation, self.is_scored) if self.distillation else [])

    @property
    def epoch_figure(self) -> str:
        """The key of `history` to plot for each tag."""
        is_telling = self.metrics.single_label or self.metrics.is_balanced
        return "accuracy" if is_telling or "f1" not in self.history[0] else "f1"

    def by_epoch(self, tag: str) -> list[float]:
        return [step[self.epoch_figure][tag] for step in self.history]

    def to_json(self) -> dict[str, Any]:
        figures = asdict(self)
        if self.distillation:
            del figures["distillation"]["answers"]
        if not self.is_scored:
            figures["metrics"]["tags"] = []
        return {
            **figures.pop("metrics"),
            **figures,
            "headline": self.headline,
            "weakest": [tag.name for tag in self.weakest],
            "problems": [problem.text for problem in self.problems],
            "advice": self.advice,
        }


def _after_distillation(taught: Distillation, is_scored: bool) -> list[str]:
    steps = []
    if taught.to_label:
        then = (
            "train again, with the command below" if taught.next_command else "add them to your labels, and train again"
        )
        steps.append(f"Answer each question in {taught.sheet_path} with yes or no. Then {then}.")
    absent = [tag.name for tag in taught.tags if not tag.photos]
    scarce = [f"{tag.name} (it has {tag.photos})" for tag in taught.tags if 0 < tag.photos < FEW_EXAMPLES]
    if scarce:
        steps.append(f"Add photos of {abridged(scarce)}. The teacher found only a few.")
    if absent:
        steps.append(f"Add photos of {abridged(absent)}. The teacher found none, so the model will seldom give those.")
    if len(absent) + len(scarce) > MANY_TAGS:
        steps.append("Or name the tags that you need, with --only.")
    if not is_scored:
        steps.append("To measure its accuracy, label some other photos and give them to tagwell evaluate.")
    return steps


def make_report(
    dataset: Dataset,
    scored: Predictions,
    kind: str,
    training: dict[str, Any],
    held_out: Predictions | None = None,
    *,
    baseline: Metrics | None = None,
    distillation: Distillation | None = None,
) -> Report:
    """Label errors are looked for among the `held_out` photos, or else among the `scored` ones."""
    metrics, searched = scored.measure(), held_out or scored
    curves = {}
    for tag, labels, scores in zip(metrics.tags, scored.dataset.labels.T, scored.scores.T, strict=True):
        if tag.average_precision is not None and not scored.single_label:
            precision, recall, _ = precision_recall_curve(labels[labels != UNKNOWN] == YES, scores[labels != UNKNOWN])
            curves[tag.name] = [round(float(precision[:-1][recall[:-1] >= least].max()), 3) for least in RECALLS]
    return Report(
        scored_on=f"{metrics.photos:,} {kind}" if metrics.photos else "no labels",
        metrics=metrics,
        names_alone=baseline,
        distillation=distillation,
        method=training.get("method"),
        history=training.get("history", []),
        tuning=training.get("tuning"),
        compared=training.get("compared"),
        confusion=count_confusions(scored) if scored.single_label else [],
        curves=curves,
        gallery=error_analysis.gallery(scored),
        mistakes=error_analysis.mistakes(scored, [tag.name for tag in metrics.weakest_first]),
        suspects=error_analysis.suspects(searched),
        label_noise=error_analysis.label_noise(searched) if training.get("method") == "labels" else None,
        wants=error_analysis.example_needs(training),
        problems=dataset.problems,
        fingerprint=dataset.fingerprint,
    )
