"""The library as the negative class: the mean and covariance of its features, for linear discriminant analysis."""

from functools import cached_property

import numpy as np
from scipy.linalg import cho_factor, cho_solve

SHRINKAGE = 0.002  # of the total variance is added to each direction's
FEW = 256


class Background:
    """From a random sample of the library's features, (photos, width)."""

    def __init__(self, sample: np.ndarray) -> None:
        self.mean = sample.mean(axis=0)
        self.centred = sample - self.mean
        self.variance = float(np.square(self.centred).sum(axis=1).mean()) or 1.0  # the total, over all directions
        # Between two photos that have nothing to do with each other. It is large where all photos are much alike.
        few = self.centred[:: max(1, len(sample) // FEW)]
        self.chance_covariance = float((few @ few.T)[~np.eye(len(few), dtype=bool)].std()) if len(few) > 1 else 0.0

    @cached_property
    def _factor(self) -> tuple[np.ndarray, bool]:
        gram = (self.centred @ self.centred.T).astype(np.float64)
        return cho_factor(gram + SHRINKAGE * self.variance * len(gram) * np.eye(len(gram)))

    def discriminants(self, pooled: np.ndarray) -> np.ndarray:
        """For each row, the weights that best tell it from the library, up to a factor that all rows share.

        That is the inverse covariance times the centred row. Woodbury's identity keeps it to the sample's size.
        """
        rows = pooled - self.mean
        return rows - cho_solve(self._factor, self.centred @ rows.T).T.astype(np.float32) @ self.centred
