"""Scoring tags that a request names, in place of the model's own."""

from collections.abc import Sequence

import numpy as np

from tagwell.core.errors import RefusalError, TagwellError
from tagwell.core.settings import Settings
from tagwell.core.tag_names import tag_key
from tagwell.model.backbones.registry import require_zero_shot, zero_shot_spec
from tagwell.model.head import Head
from tagwell.model.zeroshot import onnx_text_encoder
from tagwell.model.zeroshot.tag_file import read_tag_list
from tagwell.model.zeroshot.tag_spec import TagSpec
from tagwell.model.zeroshot.zero_shot_head import zero_shot_head

MAX_OWN_TAGS = 50  # each new one takes about as long as a photo
MAX_OWN_TAGS_LENGTH = 2000  # characters, in all


def why_unavailable(backbone: str, settings: Settings) -> str:
    """Empty where own tags can be scored."""
    if not zero_shot_spec(backbone):
        return f"This model cannot score tags of your own, because its backbone, {backbone}, has no text encoder."
    if not onnx_text_encoder.is_available(backbone, settings):
        return (
            "This server cannot score tags of your own, because it was built without the text encoder. "
            "Leave out the tags, or build it with TAGWELL_BUILD_TEXT_ENCODER=1."
        )
    return ""


def read_own_tags(text: str) -> list[TagSpec]:
    if len(text) > MAX_OWN_TAGS_LENGTH:
        raise RefusalError(f"Your tags may have {MAX_OWN_TAGS_LENGTH:,} characters in all.")
    try:
        return read_tag_list(text, "The list of tags", MAX_OWN_TAGS)
    except TagwellError as error:
        raise RefusalError(str(error)) from None


def own_head(tags: Sequence[TagSpec], model: Head, backbone: str, settings: Settings) -> Head:
    """A bare name that the model knows is scored as the model scores it, with all that it has learned."""
    if reason := why_unavailable(backbone, settings):
        raise RefusalError(reason)
    assert model.prior
    prior, known = model.prior, {} if model.single_label else _rows_by_key(model)
    rows = np.array([-1 if tag.description or tag.is_subject else known.get(tag_key(tag.name), -1) for tag in tags])
    is_known = rows >= 0

    def embed(phrases: Sequence[str]) -> np.ndarray:
        embeddings = np.empty((len(tags), prior.vocabulary.shape[1]), np.float16)
        embeddings[is_known] = prior.tags[rows[is_known]]
        if new := [phrase for phrase, row in zip(phrases, rows, strict=True) if row < 0]:
            embeddings[~is_known] = onnx_text_encoder.text_encoder(backbone, settings).embed(new)
        return embeddings

    threshold = require_zero_shot(backbone, "Scoring your own tags").threshold
    head = zero_shot_head(tags, model.weights.shape[1], threshold, prior, embed)
    assert head.prior
    head.prior.gains[is_known] = prior.gains[rows[is_known]]
    for part in ("prior_weight", "weights", "thresholds"):
        getattr(head, part)[is_known] = getattr(model, part)[rows[is_known]]
    head.bias[is_known] += model.bias[rows[is_known]]
    return head


def _rows_by_key(model: Head) -> dict[str, int]:
    rows = list(enumerate(model.names))
    aliases = {tag_key(alias): row for row, name in rows for alias in model.taxonomy.aliases.get(name, ())}
    return aliases | {tag_key(name): row for row, name in rows}
