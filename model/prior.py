"""What a tag's words alone say about a photo.

A tag competes against a fixed vocabulary, and never against another tag. docs/model.md explains the method.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tagwell.model.features import REGIONS, Features, unit

SHARPNESS = 22  # turns a cosine into a logit
BEST_CELLS = 5  # of the 49: a thing that fills a tenth of the photo counts in full
SAME_MEANING = 0.83  # a tag this close to a vocabulary word is that word: "Boats" is "boat", "red car" is not "car"


def gain(phrase: str) -> float:
    """A photo matches only part of a long description, which would otherwise hardly ever pass its threshold."""
    return float(np.clip(0.8 + 0.1 * len(phrase.split()), 1, 1.35))


@dataclass(frozen=True, eq=False)
class Prior:
    tags: np.ndarray  # float16 (tags, embedding)
    gains: np.ndarray  # float32 (tags,): see `gain`
    vocabulary: np.ndarray  # float16 (words, embedding)
    kinds: np.ndarray  # bool (words, words): the column's word is the row's word, or a kind or part of it
    calibration: np.ndarray  # float32 (3,): see `Words`

    def logits(self, features: Features) -> np.ndarray:
        """(tags,)"""
        return self.logits_of_many(features.embedding[None], features.regions[None], features.cells[None])[0]

    def logits_of_many(
        self, embeddings: np.ndarray, regions: np.ndarray, cells: np.ndarray, rivals: np.ndarray | None = None
    ) -> np.ndarray:
        """(photos, tags), from the stacked parts of `Features`: how well each photo matches, and its best part."""
        whole = unit(embeddings) @ self.comparisons[0].T
        by_region = self.region_log_shares(regions.reshape(-1, regions.shape[2]), rivals)
        by_cell = by_region[cells + REGIONS * np.arange(len(cells))[:, None]]  # (photos, cells, tags)
        best_part = np.sort(by_cell, axis=1)[:, -BEST_CELLS:].mean(axis=1)
        return self.calibration[0] * whole + self.calibration[1] * best_part + self.calibration[2]

    def rivals(self, regions: np.ndarray) -> np.ndarray:
        """(regions,): the whole vocabulary's votes. They are most of the work, and the same for every tag."""
        return np.exp(unit(regions) @ self.comparisons[1].T).sum(axis=1)

    def region_log_shares(self, regions: np.ndarray, rivals: np.ndarray | None = None) -> np.ndarray:
        """(regions, tags): the log of the share of each region that a tag and its kinds win from the vocabulary."""
        tags, words, family = self.comparisons
        if rivals is not None:
            words, family = words[family.any(axis=0)], family[:, family.any(axis=0)]
        regions = unit(regions)
        tag_votes, word_votes = np.exp(regions @ tags.T), np.exp(regions @ words.T)
        totals = word_votes.sum(axis=1) if rivals is None else rivals
        return np.log((tag_votes + word_votes @ family.T) / (tag_votes + totals.reshape(-1, 1)))

    @cached_property
    def comparisons(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The tags, the words, and which words count for each tag, as (tags, words)."""
        # Once what all words share is gone, a rare word is longer than a common one, and would win too often.
        common = self.vocabulary.astype(np.float32).mean(axis=0)
        tags, words = unit(self.tags - common), unit(self.vocabulary - common)
        likeness = tags @ words.T
        family = self.kinds[likeness.argmax(axis=1)] & (likeness.max(axis=1, keepdims=True) > SAME_MEANING)
        kin = family @ words / np.maximum(family.sum(axis=1, keepdims=True), 1)  # few captions say "person", many "man"
        return SHARPNESS * self.gains[:, None] * unit(tags + kin), SHARPNESS * words, family.astype(np.float32)
