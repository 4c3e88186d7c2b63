"""The pictures that lie most nearly between two classes, such as a portrait in a landscape.

Usage: python examples/museum_borderline.py museum.pth FOLDER
"""

import sys
from pathlib import Path

from tagwell.model import PhotoError, Tagger

if __name__ == "__main__":
    tagger, pictures = Tagger.load(sys.argv[1]), sorted(Path(sys.argv[2]).rglob("*.jpg"))
    results = zip(pictures, tagger.tag_many(pictures, top=2), strict=True)
    pairs = {picture: tags for picture, tags in results if not isinstance(tags, PhotoError)}
    for picture in sorted(pairs, key=lambda picture: pairs[picture][0].score - pairs[picture][1].score)[:10]:
        print(f"{picture}: " + " or ".join(f"{tag.name} {tag.score:.0%}" for tag in pairs[picture]))
