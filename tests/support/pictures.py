"""Pictures for tests: drawn ones whose every corner is known, and the real photos that scikit-image installs."""

import io
from pathlib import Path

import numpy as np
import pillow_heif
import skimage.data
import sklearn.datasets
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageFont

pillow_heif.register_heif_opener()

RED, GREEN, BLUE, WHITE = (220, 20, 20), (20, 200, 20), (20, 20, 220), (255, 255, 255)

_SKIMAGE, _SKLEARN = Path(skimage.data.__file__).parent, Path(sklearn.datasets.__file__).parent / "images"
REAL = {
    "astronaut": _SKIMAGE / "astronaut.png",
    "cat": _SKIMAGE / "chelsea.png",
    "coffee": _SKIMAGE / "coffee.png",
    "motorcycle": _SKIMAGE / "motorcycle_left.png",
    "temple": _SKLEARN / "china.jpg",
    "flower": _SKLEARN / "flower.jpg",
}


def quarters(size=(96, 64)):
    """Red and green above blue and white."""
    return Image.fromarray(np.array([[RED, GREEN], [BLUE, WHITE]], np.uint8)).resize(size, Image.Resampling.NEAREST)


def corners(picture):
    return np.array(
        [picture.getpixel((picture.width * x // 4, picture.height * y // 4)) for y in (1, 3) for x in (1, 3)]
    )


def speckled(colour, seed=0, size=(96, 64)):
    """Of one colour, and not blank."""
    noise = np.random.default_rng(seed).integers(-20, 20, (size[1], size[0], 3))
    return Image.fromarray((np.array(colour) + noise).clip(0, 255).astype(np.uint8)).resize(size)


def saved(image, kind="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def crop_of(name, seed, size=None):
    """Another part of a real photo for each seed."""
    photo = Image.open(REAL[name]).convert("RGB")
    left, top, right, bottom = np.random.default_rng(seed).uniform(0, 0.3, 4) * (photo.size * 2)
    crop = photo.crop((left, top, photo.width - right, photo.height - bottom))
    return crop.resize((size, size)) if size else crop


def text_page(seed, changed_line=None):
    """A scan of typed words. With `changed_line`, the same page but for that line."""
    page, font = Image.new("RGB", (850, 1100), (245, 243, 238)), ImageFont.load_default(20)
    for line in range(30):
        random = np.random.default_rng([seed, line, line == changed_line])
        words = ("".join(random.choice(list("abcdefghiklmnoprstuw"), random.integers(2, 9))) for _ in range(11))
        ImageDraw.Draw(page).text((70, 80 + 31 * line), " ".join(words), (20, 20, 20), font)
    return page


def class_folders(folder, counts, size=None, first_seed=0):
    for name, count in counts.items():
        (folder / name).mkdir(parents=True)
        for seed in range(first_seed, first_seed + count):
            crop_of(name, seed, size).save(folder / name / f"{seed}.jpg")
    return folder


def versions_of(name):
    """A real photo, the next frame of its burst, and three worse copies."""
    photo = Image.open(REAL[name]).convert("RGB")
    width, height = photo.size
    return {
        "original": photo,
        "burst": photo.rotate(1, Image.Resampling.BICUBIC).crop(
            (0.05 * width, 0.02 * height, 0.98 * width, 0.95 * height)
        ),
        "blurred": photo.filter(ImageFilter.GaussianBlur(width / 150)),
        "dark": ImageEnhance.Brightness(photo).enhance(0.35),
        "small": photo.reduce(4),
    }
