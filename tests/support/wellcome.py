"""A mock of the Wellcome Collection's catalogue and image server."""

import csv
from collections import Counter

from flask import Flask, abort, request, url_for

from pictures import crop_of, saved

LICENCE = {"id": "cc-by", "label": "Attribution 4.0", "url": "http://creativecommons.org/licenses/by/4.0/"}


class Wellcome(Flask):
    def __init__(self):
        super().__init__("wellcome")
        self.images = {}  # id: (work, genres, title, the real photo that it shows)
        self.most_results = 10_000
        self.filter_name = "source.genres.label"
        self.faults = {}  # "catalogue" or an image's id: the answers that come before the right one
        self.asked = Counter()
        self.add_url_rule("/images", view_func=self.catalogue)
        self.add_url_rule("/iiif/<image>/full/512,/0/default.jpg", view_func=self.picture)

    def add(self, count, *genres, title="A print", photo="cat", work=None):
        ids = [f"i{len(self.images) + number}" for number in range(count)]
        self.images |= {image: (work or f"w{image}", genres, title, photo) for image in ids}
        return ids

    def catalogue(self):
        self.asked["catalogue"] += 1
        if self.faults.get("catalogue"):
            return self.faults["catalogue"].pop(0)
        page, size = int(request.args.get("page", 1)), int(request.args.get("pageSize", 10))
        if size > 100 or page * size > self.most_results:
            abort(400)
        wanted = set(next(csv.reader([request.args.get(self.filter_name, "")])))  # an unknown parameter is ignored
        found = [image for image, (_, genres, *_) in self.images.items() if not wanted or wanted & set(genres)]
        answer = {
            "totalResults": len(found),
            "results": [self._result(one) for one in found[(page - 1) * size :][:size]],
        }
        if page * size < len(found):
            answer["nextPage"] = url_for("catalogue", _external=True, **{**request.args.to_dict(), "page": page + 1})
        return answer

    def _result(self, image):
        work, genres, title, _ = self.images[image]
        place = {"url": f"{request.host_url}iiif/{image}/info.json", "license": LICENCE, "credit": "A library"}
        source = {"id": work, "title": title}
        if request.args.get("include") == "source.genres":
            source["genres"] = [{"label": genre} for genre in genres]
        return {"id": image, "thumbnail": place, "locations": [place], "source": source}

    def picture(self, image):
        self.asked[image] += 1
        if self.faults.get(image):
            return self.faults[image].pop(0)
        return saved(crop_of(self.images[image][3], int(image[1:]), 128), "JPEG"), {"Content-Type": "image/jpeg"}
