"""Active learning: which photos to ask about. Most are near the threshold, and a few are random spot checks."""

from collections.abc import Sequence

import numpy as np

from tagwell.library.db.answers import open_spot_checks, set_open_spot_checks
from tagwell.library.db.features import pooled_of
from tagwell.library.db.models import Model, active_model, log_odds
from tagwell.library.db.notes import revision
from tagwell.library.db.photos import photo_numbers
from tagwell.library.db.scores import cache_logits, cached_through, read_logits
from tagwell.library.search.snapshot import Snapshot
from tagwell.library.teach.tags import head_for, tag_by_id
from tagwell.train.active.sampling import TARGET_MARGIN, select_queries

SPOT_CHECK_INTERVAL = 6  # of the questions is a spot check
EACH_SIDE = 6  # of a border
POOL, MAX_POOLS = 10, 20  # candidates for each question
SAMPLE = 400  # photos that stand for the library, or for the answers


def questions(
    snapshot: Snapshot, tag: int, count: int = 12, *, only_checks: bool = False, skipped: Sequence[str] = ()
) -> list[int]:
    """The photos' numbers. Until they are answered, asking again gives the same."""
    odds, threshold, model = odds_of(snapshot, tag)
    answered = snapshot.tags.labels_for(tag)["photo"]
    is_open = _is_open(snapshot, answered, odds)
    with snapshot.library.reading() as database:
        is_open &= ~np.isin(np.arange(len(is_open)), photo_numbers(database, skipped))
    is_tagged = is_open & snapshot.photos.mask(snapshot.tags.photos_with(tag)["photo"])
    checks = _spot_checks(snapshot, tag, is_tagged, count if only_checks else count // SPOT_CHECK_INTERVAL)
    if only_checks:
        return checks
    is_open[checks] = is_open[snapshot.tags.photos_by_kinds(tag)] = False
    distances = np.abs(odds - threshold - TARGET_MARGIN)
    candidates = np.flatnonzero(is_open)[np.argsort(distances[is_open], kind="stable")]
    if not len(candidates):
        return checks
    random, chosen = np.random.default_rng(0), checks
    with snapshot.library.reading() as database:
        centre = pooled_of(database, model, random.permutation(candidates)[:SAMPLE]).mean(axis=0)

        def pooled(photos: Sequence[int] | np.ndarray) -> np.ndarray:
            return pooled_of(database, model, photos) if len(photos) else np.empty((0, len(centre)), np.float32)

        known, pool = pooled(random.permutation(answered[~np.isnan(odds[answered])])[:SAMPLE]), min(POOL * count, 1000)
        # A burst of one scene can fill a whole pool, and then the next one is needed.
        for some in np.split(candidates, range(pool, len(candidates), pool))[:MAX_POOLS]:
            if len(chosen) < count:
                rows = select_queries(pooled(some), distances[some], known, pooled(chosen), centre, count - len(chosen))
                chosen = [*chosen, *some[rows].tolist()]
    return sorted(chosen, key=lambda photo: -odds[photo])


def border(snapshot: Snapshot, tag: int, threshold: float) -> tuple[list[int], list[int], int]:
    """With that threshold: the last photos that would get the tag, the first that would not, and how many would."""
    odds, said = odds_of(snapshot, tag)[0], snapshot.tags.labels_for(tag)
    by_kinds = np.setdiff1d(snapshot.tags.photos_by_kinds(tag), said["photo"])
    photos = np.flatnonzero(_is_open(snapshot, np.concatenate([said["photo"], by_kinds]), odds))
    photos = photos[np.argsort(-odds[photos], kind="stable")]
    inside = int(np.count_nonzero(odds[photos] >= log_odds(threshold)))
    count = inside + len(by_kinds) + int(np.count_nonzero(said["score"] > 0))
    return photos[:inside][-EACH_SIDE:].tolist(), photos[inside:][:EACH_SIDE].tolist(), count


def odds_of(snapshot: Snapshot, tag: int) -> tuple[np.ndarray, float, Model]:
    """Every photo's log-odds for the tag, those of its threshold, and the model that gave them."""
    with snapshot.library.reading() as database:
        model, version = active_model(database), revision(database, "model")
        logits = read_logits(database, heads := head_for(database, model, tag_by_id(database, tag)))
        is_cached = cached_through(database, model, tag) == logits.through
    if not is_cached:
        with snapshot.library.writing() as database:
            if revision(database, "model") == version:
                cache_logits(database, logits)
    threshold = 0.5 if model.single_label else heads.head.thresholds[0]
    return logits.odds(tag)[: snapshot.photos.size], float(log_odds(threshold)), model


def _is_open(snapshot: Snapshot, answered: np.ndarray, odds: np.ndarray) -> np.ndarray:
    """The photos that have a score, and no answer."""
    return snapshot.photos.present & ~snapshot.photos.mask(answered) & ~np.isnan(odds)


def _spot_checks(snapshot: Snapshot, tag: int, is_tagged: np.ndarray, count: int) -> list[int]:
    """Drawn by chance from the photos that the model alone has tagged, and noted before anyone has answered."""
    with snapshot.library.writing() as database:
        waiting = open_spot_checks(database, tag)
        checks = [photo for photo in waiting if photo < len(is_tagged) and is_tagged[photo]][:count]
        random = np.random.default_rng([tag, len(snapshot.tags.labels_for(tag))])
        checks += random.permutation(np.setdiff1d(np.flatnonzero(is_tagged), checks))[: count - len(checks)].tolist()
        set_open_spot_checks(database, tag, checks)
    return checks
