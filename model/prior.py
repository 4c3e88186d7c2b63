"""What a tag's words alone say about a photo.

A tag competes against a fixed vocabulary, and never against another tag. docs/model.md explains the method.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tagwell.model.features import REGIONS, Features, unit

SHARPNESS = 50  # turns a cosine into a logit
BEST_CELLS = 4  # of the 49: a thing that fills a twelfth of the photo counts in full
SAME_MEANING = 0.8  # a tag this close to a vocabulary word is that word: "sofa" is "couch", "red car" is not "car"
LOOKALIKE_SHARPNESS = 8

# The weights of the three kinds of evidence, and a bias: a logistic fit on labelled photos.
CALIBRATION = (1.55, 0.89, -0.86, -0.56)
THRESHOLD = 0.27  # the probability that gave the best F1 there


@dataclass(frozen=True, eq=False)
class Prior:
    tags: np.ndarray  # float16 (tags, embedding)
    vocabulary: np.ndarray  # float16 (words, embedding)
    kinds: np.ndarray  # bool (words, words): the column's word is the row's word, or a kind or part of it
    calibration: np.ndarray  # float32 (4,)

    def logits(self, features: Features) -> np.ndarray:
        """(tags,)"""
        return self.evidence(features) @ self.calibration[:-1] + self.calibration[-1]

    def evidence(self, features: Features) -> np.ndarray:
        """(tags, 3): the match with the whole photo, with its best part, and of look-alike words with the whole."""
        tags, words, _, lookalikes = self._comparisons
        embedding = unit(features.embedding)
        area = np.bincount(features.cells, minlength=REGIONS)
        cells = np.repeat(self.region_log_shares(features), np.minimum(area, BEST_CELLS), axis=0)  # (cells, tags)
        best_part = np.sort(cells, axis=0)[-BEST_CELLS:].mean(axis=0)
        return np.stack([tags @ embedding, best_part, np.log(lookalikes @ np.exp(words @ embedding))], axis=1)

    def region_log_shares(self, features: Features) -> np.ndarray:
        """(regions, tags): the log of the share of each region that a tag and its kinds win from the vocabulary."""
        tags, words, family, _ = self._comparisons
        regions = unit(features.regions)
        tag_votes, word_votes = np.exp(regions @ tags.T), np.exp(regions @ words.T)
        return np.log((tag_votes + word_votes @ family.T) / (tag_votes + word_votes.sum(axis=1, keepdims=True)))

    @cached_property
    def _comparisons(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Tags and words less what all words share, then each tag's family and look-alikes as (tags, words)."""
        common = self.vocabulary.astype(np.float32).mean(axis=0)
        tags, words = self.tags - common, self.vocabulary - common
        likeness = unit(tags) @ unit(words).T
        family = self.kinds[likeness.argmax(axis=1)] & (likeness.max(axis=1, keepdims=True) > SAME_MEANING)
        lookalikes = np.exp(LOOKALIKE_SHARPNESS * likeness) * ~family
        lookalikes /= lookalikes.sum(axis=1, keepdims=True)
        return SHARPNESS * tags, SHARPNESS * words, family.astype(np.float32), lookalikes
