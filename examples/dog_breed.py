"""A dog's breed, or the breed that a person most resembles.

Usage: python examples/dog_breed.py breeds.pth subjects.pth PHOTO...

A single-label model names a breed whatever it is shown, so a second model, made from the words "dog" and "person",
first says whether there is anything to ask about. docs/recipes.md makes both.
"""

import sys

from tagwell.model import PhotoError, Tagger


def describe(photo: str, breeds: Tagger, subjects: Tagger) -> str:
    seen = {tag.name for tag in subjects.tag(photo)}
    if not seen:
        return "I see neither a dog nor a person."
    (breed,) = breeds.tag(photo)
    if "dog" in seen:
        return f"A dog: {breed.name} ({breed.score:.0%})."
    return f"A person, who most resembles this breed: {breed.name}."


if __name__ == "__main__":
    breeds, subjects = Tagger.load(sys.argv[1]), Tagger.load(sys.argv[2])
    for photo in sys.argv[3:]:
        try:
            print(f"{photo}: {describe(photo, breeds, subjects)}")
        except PhotoError as error:
            print(f"{photo}: {error}", file=sys.stderr)
