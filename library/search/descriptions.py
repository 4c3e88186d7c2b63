"""Scoring photos against a description, as a zero-shot tag that is not stored. docs/model.md explains the method."""

from dataclasses import dataclass

import numpy as np

from tagwell.core.tag_names import forms
from tagwell.library.db.features import blocks_of, prior_logits
from tagwell.library.db.models import Model, log_odds
from tagwell.library.search.snapshot import Snapshot
from tagwell.model.backbones.registry import require_zero_shot
from tagwell.model.features import l2_normalize
from tagwell.model.zeroshot.onnx_text_encoder import text_encoder
from tagwell.model.zeroshot.prior import Prior
from tagwell.model.zeroshot.prompts import to_phrase
from tagwell.model.zeroshot.shipped import GIBBERISH, shipped_embeddings
from tagwell.model.zeroshot.tag_spec import TagSpec
from tagwell.model.zeroshot.vocabulary import vocabulary_words
from tagwell.model.zeroshot.zero_shot_head import zero_shot_head

MAX_EXACT = 2500  # photos whose regions are read, at 50 microseconds each
SAMPLED = 500  # of those are spread over the weaker cosines, to estimate the logits of the rest
NO_MATCH = -100.0
COSINE_WEIGHT = 22  # logits for each unit of cosine, where that decides by itself
MAX_GIBBERISH_COSINE = 0.35  # real descriptions stay under 0.3


@dataclass(frozen=True, eq=False)
class Description:
    model: Model
    prior: Prior  # with this one tag
    is_gibberish: bool  # such words match a random few of all photos

    @classmethod
    def of(cls, text: str, model: Model, snapshot: Snapshot) -> "Description":
        assert model.vocabulary
        encoder, centre = text_encoder(model.backbone, snapshot.library.settings), model.vocabulary.centre
        prior = zero_shot_head([TagSpec(_singular(text))], model.backbone, 0, model.vocabulary, encoder.embed).prior
        assert prior
        known = shipped_embeddings(model.backbone)
        gibberish = l2_normalize(np.mean([known[words] - centre for words in GIBBERISH], axis=0))
        return cls(model, prior, bool(l2_normalize(prior.tags[0] - centre) @ gibberish > MAX_GIBBERISH_COSINE))

    def margins(self, snapshot: Snapshot, among: np.ndarray) -> np.ndarray:
        """By the photos' numbers: how many logits each of those in the mask `among` is over the threshold."""
        margins, photos = np.full(snapshot.photos.size, NO_MATCH), np.flatnonzero(among)
        if self.is_gibberish:
            return margins
        if len(photos) <= MAX_EXACT:
            self._score(snapshot, photos, margins)
            return margins
        cosines = snapshot.snapshots.embeddings().cosines(self.prior.classifier[0][0], snapshot.photos.size)
        photos = photos[cosines[photos] != 0]
        photos = photos[np.argsort(-cosines[photos])]
        best, rest = np.split(photos, [MAX_EXACT - SAMPLED])
        sample = rest[
            np.unique(len(rest) * np.linspace(0, 1, min(SAMPLED, len(rest)), endpoint=False) ** 3).astype(int)
        ]
        self._score(snapshot, np.concatenate([best, sample]), margins)
        if len(sample := sample[margins[sample] > NO_MATCH]) > 1:
            line = np.linalg.lstsq(np.vander(cosines[sample], 2), margins[sample])[0]
            rest = rest[margins[rest] == NO_MATCH]
            margins[rest] = np.polyval(line, cosines[rest])
        return margins

    def _score(self, snapshot: Snapshot, photos: np.ndarray, margins: np.ndarray) -> None:
        spec, words = require_zero_shot(self.model.backbone, "Searching by words"), l2_normalize(self.prior.tags[0])
        with snapshot.library.reading() as database:
            for block in blocks_of(database, self.model, np.sort(photos)):
                by_regions = prior_logits(database, self.model, self.prior, block)[0][:, 0] - log_odds(spec.threshold)
                over = l2_normalize(block.pooled[:, : len(words)]) @ words - spec.caption_cosine
                as_caption = np.where(over > 0, COSINE_WEIGHT * over, NO_MATCH)
                margins[block.photos] = np.where(block.blank, NO_MATCH, np.maximum(by_regions, as_caption))


def _singular(text: str) -> str:
    """Or "kittens" would compete with the vocabulary's "kitten", and find only the photos that have several."""
    words, phrase = vocabulary_words(), to_phrase(text)
    return next((form for form in forms(phrase) if len(form) <= len(phrase) and form in words), text)
