import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageFilter

from tagwell.media.quality import measure_quality, technical_score

from pictures import REAL, versions_of


def score(picture):
    return technical_score(*measure_quality(picture), picture.width * picture.height / 1e6)


@pytest.mark.parametrize("name", REAL)
def test_a_blurred_dark_washed_out_or_small_copy_is_clearly_worse(name):
    versions = versions_of(name)
    versions["bright"] = ImageEnhance.Brightness(versions["original"]).enhance(8)
    good = min(score(versions.pop(kind)) for kind in ("original", "burst"))
    assert {kind for kind, picture in versions.items() if score(picture) > good - 0.5} == set()


def test_a_sharp_subject_before_a_blurred_background_is_sharp():
    versions = versions_of("astronaut")
    portrait = versions["original"].filter(ImageFilter.GaussianBlur(8))
    portrait.paste(versions["original"].crop((100, 20, 350, 300)), (100, 20))
    assert measure_quality(portrait).sharpness > -1.3 > measure_quality(versions["blurred"]).sharpness


@pytest.mark.parametrize("size", [(1, 1), (4096, 1), (2, 3000)])
@pytest.mark.parametrize("colour", ["black", "white"])
def test_any_picture_has_a_score(size, colour):
    assert np.isfinite(score(Image.new("RGB", size, colour)))
