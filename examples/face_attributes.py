"""A yes or a no for each attribute of a face.

Usage: python examples/face_attributes.py faces.pth PHOTO...
"""

import sys

from tagwell.model import Tagger

if __name__ == "__main__":
    tagger = Tagger.load(sys.argv[1])
    threshold = dict(zip(tagger.head.names, tagger.head.thresholds, strict=True))
    for photo in sys.argv[2:]:
        print(photo)
        for tag in tagger.tag(photo, every=True):
            print(f"  {tag.name}: {'yes' if tag.score >= threshold[tag.name] else 'no'} ({tag.score:.0%})")
