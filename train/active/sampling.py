"""Active learning's query strategy: uncertainty sampling, weighted by density and diversity."""

import numpy as np

from tagwell.media.duplicates import near_duplicates
from tagwell.model.features import l2_normalize

# In logits from the threshold: where questions look for photos that wrongly have the tag, and for those that it misses.
WRONG_MARGIN, MISSED_MARGIN = 0.5, -0.1
NEIGHBOURS = 7
DENSITY_WEIGHT, REDUNDANCY_WEIGHT = 7, 5  # logits of distance per unit of cosine similarity
DUPLICATE_COST = 100  # a near-duplicate of an answered photo is asked about last


def select_queries(
    pooled: np.ndarray, distances: np.ndarray, answered: np.ndarray, taken: np.ndarray, centre: np.ndarray, count: int
) -> list[int]:
    """Rows of `pooled`, none a near-duplicate of another or of one that is `taken`. `distances` are from the target."""
    every = np.concatenate([pooled, taken, answered])
    is_duplicate = near_duplicates(l2_normalize(pooled), l2_normalize(every))  # (candidates, every photo)
    similarity = np.maximum(l2_normalize(pooled - centre) @ l2_normalize(every - centre).T, 0)
    size = len(pooled)
    density = np.sort((similarity * ~is_duplicate)[:, :size], axis=1)[:, -NEIGHBOURS:].mean(axis=1)
    cost = distances - DENSITY_WEIGHT * density + DUPLICATE_COST * is_duplicate[:, size:].any(axis=1)
    cost[is_duplicate[:, size : size + len(taken)].any(axis=1)] = np.inf
    redundancy, chosen = similarity[:, size:].max(axis=1, initial=0), list[int]()
    while len(chosen) < count and np.isfinite(cost).any():
        chosen.append(best := int((cost + REDUNDANCY_WEIGHT * redundancy).argmin()))
        cost[is_duplicate[:, best]] = cost[best] = np.inf
        redundancy = np.maximum(redundancy, similarity[:, best])
    return chosen
