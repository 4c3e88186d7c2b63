"""The API's request and response schemas, which validate requests and generate the OpenAPI description."""

from typing import Any

from apiflask import Schema
from apiflask.fields import Boolean, Float, Integer, List, Nested, String
from apiflask.validators import Length, Range
from marshmallow import EXCLUDE

from tagwell.model.zeroshot.own_tags import MAX_OWN_TAGS
from tagwell.scrape.net.urls import MAX_URL_LENGTH
from tagwell.scrape.result import DEFAULT_TOP

TOP_TO_COUNT = f"How many of each image's best tags to count. The default is {DEFAULT_TOP}."
FRACTION = "Give a number above 0 and up to 1, such as 0.5."


class TagList(String):
    """Also as a list in JSON, or as a parameter that is repeated."""

    is_multiple = True

    def _deserialize(self, value: Any, *arguments: Any, **options: Any) -> str:
        parts = value if isinstance(value, list) else [value]
        return "\n".join(String._deserialize(self, part, *arguments, **options) for part in parts)


def about(description: str) -> dict[str, Any]:
    return {"metadata": {"description": description}}


class OwnTags(Schema):
    tags = TagList(**about(f"Up to {MAX_OWN_TAGS} tags, separated by commas, to score in place of the model's."))
    threshold = Float(
        validate=Range(0, 1, min_inclusive=False, error=FRACTION),
        error_messages=dict.fromkeys(["invalid", "special"], FRACTION),
        **about("One threshold for every tag."),
    )


class Choice(OwnTags):
    top = Integer(validate=Range(min=1), **about("Give the N best tags, whatever their thresholds."))
    every = Boolean(data_key="all", **about("Give every tag, whatever its threshold."))


class Address(OwnTags):
    class Meta:
        unknown = EXCLUDE

    url = String(required=True, validate=Length(1, MAX_URL_LENGTH), metadata={"example": "https://example.com/"})


class PhotoRequest(Address, Choice):
    pass


class ScrapeChoice(OwnTags):
    top = Integer(validate=Range(1), **about(TOP_TO_COUNT))


class ScrapeRequest(Address):
    top = Integer(strict=True, validate=Range(1), **about(TOP_TO_COUNT))


class Tag(Schema):
    name = String(required=True)
    score = Float(required=True, **about("A probability."))


class Prediction(Schema):
    tags = List(Nested(Tag), required=True, **about("Those at or over their thresholds, best first, or the one class."))


class BatchItem(Schema):
    filename = String(required=True)
    tags = List(Nested(Tag))
    error = String(**about("In place of tags, where the file could not be tagged."))


class Batch(Schema):
    results = List(Nested(BatchItem), required=True)


class ScrapedImage(Prediction):
    url = String(required=True)


class SkippedImage(Schema):
    url = String(required=True)
    reason = String(required=True)


class Count(Schema):
    name = String(required=True)
    count = Integer(required=True)


class ScrapeResult(Schema):
    url = String(required=True, **about("Where the address ended up, after redirects."))
    found = Integer(required=True, **about("The page's images. Each is in images or in skipped."))
    images = List(Nested(ScrapedImage), required=True)
    skipped = List(Nested(SkippedImage), required=True)
    tally = List(Nested(Count), required=True)
    left = Integer(required=True, **about("Skipped images that were not reached, by the deadline or the limit."))
    message = String(required=True, **about("Why there are no images, or not all. Otherwise empty."))


class KnownTag(Schema):
    name = String(required=True)
    description = String(required=True)
    threshold = Float(required=True)
    kind_of = List(String(), required=True, **about("The broad tags that it is a kind of, at any depth."))
    other_names = List(String(), required=True)


class Model(Schema):
    task = String(required=True, **about("multi-label, or single-label where each photo gets exactly one tag."))
    tags = List(Nested(KnownTag), required=True)
    own_tags = Boolean(required=True, **about("Whether a request may name its own tags."))
    precision = String(required=True)


class Health(Schema):
    status = String(required=True)
    precision = String(required=True)


class Error(Schema):
    message = String(required=True, **about("What is wrong, and what to do."))
