"""Active learning: which photos to ask about. Most are near the threshold, on both sides, and a few are spot checks."""

from collections.abc import Sequence

import numpy as np

from tagwell.library.db.answers import open_spot_checks, set_open_spot_checks
from tagwell.library.db.features import pooled_of
from tagwell.library.db.models import Model, active_model, log_odds
from tagwell.library.db.notes import revision
from tagwell.library.db.photos import photo_numbers
from tagwell.library.db.scores import cache_logits, cached_through, read_logits
from tagwell.library.search.snapshot import Snapshot, standardised
from tagwell.library.teach.tags import head_for, tag_by_id
from tagwell.train.active.sampling import MISSED_MARGIN, WRONG_MARGIN, select_queries

ROUND = 12  # questions, of which one on each side of the threshold is a spot check
MIN_NEAR_MISSES = 24
MISSED_SHARE = 0.4  # of the other questions are about photos that lack the tag
MIN_YES_SHARE = 0.1  # of the answers. With fewer, the photos near the threshold are the wrong place to look.
EACH_SIDE = 6  # of a border
POOL, MAX_POOLS = 10, 20  # candidates for each question
SAMPLE = 400  # photos that stand for the library, or for the answers


def questions(
    snapshot: Snapshot, tag: int, count: int = ROUND, *, only_checks: bool = False, skipped: Sequence[str] = ()
) -> list[int]:
    """The photos' numbers. Until they are answered, asking again gives the same."""
    odds, threshold, model = odds_of(snapshot, tag)
    answered = (labels := snapshot.tags.labels_for(tag))["photo"]
    is_open = _is_open(snapshot, answered, odds)
    with snapshot.library.reading() as database:
        is_open &= ~np.isin(np.arange(len(is_open)), photo_numbers(database, skipped))
    is_tagged = is_open & snapshot.photos.mask(snapshot.tags.photos_with(tag)["photo"])
    is_open[snapshot.tags.photos_by_kinds(tag)] = False
    lacking = np.flatnonzero(is_open & ~is_tagged)
    near_misses = lacking[np.argsort(-odds[lacking], kind="stable")[: near_miss_count(int(is_tagged.sum()))]]
    each = count // 2 if only_checks else int(count >= ROUND)
    chosen = _spot_checks(snapshot, tag, True, np.flatnonzero(is_tagged), each)
    chosen += _spot_checks(snapshot, tag, False, near_misses, each)
    if only_checks or not is_open.any():
        return np.random.default_rng(0).permutation(chosen).tolist()  # their order must not give the model's view away

    random = np.random.default_rng(0)
    with snapshot.library.reading() as database:
        centre = pooled_of(database, model, random.permutation(np.flatnonzero(is_open))[:SAMPLE]).mean(axis=0)

        def pooled(photos: Sequence[int] | np.ndarray) -> np.ndarray:
            return pooled_of(database, model, photos) if len(photos) else np.empty((0, len(centre)), np.float32)

        known, pool = pooled(random.permutation(answered[~np.isnan(odds[answered])])[:SAMPLE]), min(POOL * count, 1000)
        yeses = answered[(labels["score"] > 0) & ~np.isnan(odds[answered])]
        missed = len(chosen) + round(MISSED_SHARE * (count - len(chosen)))
        for side, margin, wanted in [(~is_tagged, MISSED_MARGIN, missed), (is_open, WRONG_MARGIN, count)]:
            distances = np.abs(odds - threshold - margin)
            if margin < 0 and len(answered) >= ROUND and len(yeses) < MIN_YES_SHARE * len(answered):
                distances = _beyond_the_words(snapshot, pooled(yeses[:SAMPLE]), centre, len(answered))
            candidates = np.flatnonzero(is_open & side & ~snapshot.photos.mask(np.array(chosen, int)))
            candidates = candidates[np.argsort(distances[candidates], kind="stable")[: pool * MAX_POOLS]]
            # A burst of one scene can fill a whole pool, and then the next one is needed.
            for some in np.split(candidates, range(pool, len(candidates), pool)):
                if len(chosen) < wanted and len(some):
                    rows = select_queries(
                        pooled(some), distances[some], known, pooled(chosen), centre, wanted - len(chosen)
                    )
                    chosen += some[rows].tolist()
    return sorted(chosen, key=lambda photo: -odds[photo])


def near_miss_count(guesses: int) -> int:
    """How many of the best photos without a tag its spot checks are drawn from, if the model gives it to so many."""
    return max(guesses, MIN_NEAR_MISSES)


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
    if model.single_label:
        return logits.odds(tag)[: snapshot.photos.size], 0, model
    thresholds = log_odds(heads.head.thresholds)  # of the tags that were merged into it too
    threshold = float(thresholds[heads.tags.index(tag)])
    return (logits.logits[: snapshot.photos.size] - thresholds).max(axis=1) + threshold, threshold, model


def _beyond_the_words(snapshot: Snapshot, yeses: np.ndarray, centre: np.ndarray, seed: int) -> np.ndarray:
    """Distances that favour photos like the yeses. With none they are all but equal, which favours typical photos."""
    if not len(yeses):
        return np.random.default_rng(seed).random(snapshot.photos.size) / 1000
    embeddings = snapshot.snapshots.embeddings()
    cosines = embeddings.cosines(embeddings.of(yeses.mean(axis=0) - centre), snapshot.photos.size)
    return -standardised(cosines, snapshot.photos.present)


def _is_open(snapshot: Snapshot, answered: np.ndarray, odds: np.ndarray) -> np.ndarray:
    """The photos that have a score, and no answer."""
    return snapshot.photos.present & ~snapshot.photos.mask(answered) & ~np.isnan(odds)


def _spot_checks(snapshot: Snapshot, tag: int, have_it: bool, photos: np.ndarray, count: int) -> list[int]:
    """Drawn by chance from these photos, and noted before anyone has answered."""
    with snapshot.library.writing() as database:
        checks = np.intersect1d(open_spot_checks(database, tag, have_it), photos).astype(int)[:count].tolist()
        random = np.random.default_rng([tag, len(snapshot.tags.labels_for(tag))])
        checks += random.permutation(np.setdiff1d(photos, checks))[: count - len(checks)].tolist()
        set_open_spot_checks(database, tag, have_it, checks)
    return checks
