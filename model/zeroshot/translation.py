"""Recognising a tag as a vocabulary word in another language.

Otherwise "Hund" would compete with "dog" and its kinds in the softmax, and miss half of its photos.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from tagwell.model.features import l2_normalize
from tagwell.model.zeroshot.prior import Prior

FILE = Path(__file__).with_name("parallel_words.txt")
MIN_COSINE = 0.73  # with the word, once the languages' directions are taken out. "Holzstuhl" has 0.7 with "chair".
MIN_GAIN = 0.1  # from taking them out. An English word gains under 0.05.

# The embeddings of the most general words are too vague to be matched in that way.
_GENERAL_WORDS = {
    "people": "mensch, menschen, personen, leute, persona, personas, gente, personne, personnes, gens, persone, "
    "pessoa, pessoas, mens, mensen, persoon, osoba, ludzie, человек, люди, insan, 人, 人们, 人物, 人間, ひと, 사람, "
    "شخص, ناس, human, humans, human being, human beings, folks",
    "man": "men, guy, guys, mann, männer, hombre, hombres, homme, hommes, uomo, uomini",
    "woman": "women, lady, ladies, frau, frauen, mujer, mujeres, femme, femmes, donne",
    "animal": "tier, tiere, animales, animaux, animale, animali, animais, dier, dieren, zwierzę, zwierzęta, животное, "
    "животные, hayvan, 动物, 動物, 동물, حيوان",
    "car": "auto",
    "train": "zug",
}
IN_ENGLISH = {word: english for english, words in _GENERAL_WORDS.items() for word in words.split(", ")}


def parallel_words() -> list[list[str]]:
    return [line.split(", ") for line in FILE.read_text("utf-8").splitlines() if not line.startswith("#")]


def translated(embeddings: np.ndarray, prior: Prior, known: Mapping[str, np.ndarray]) -> np.ndarray:
    """Each translation of a vocabulary word gets that word's embedding. `known` has those of `parallel_words`."""
    means = np.array([[known[word] for word in words] for words in parallel_words()], np.float32).mean(axis=1)
    languages = np.linalg.qr((means[1:] - means[0]).T)[0]  # (embedding, languages), orthonormal
    tags, words = embeddings - prior.centre, prior.vocabulary - prior.centre
    neutral_tags, neutral_words = (l2_normalize(some - some @ languages @ languages.T) for some in (tags, words))
    cosines = neutral_tags @ neutral_words.T
    nearest = cosines.argmax(axis=1)
    before = np.einsum("ij,ij->i", l2_normalize(tags), l2_normalize(words[nearest]))
    is_translation = cosines.max(axis=1) > np.maximum(MIN_COSINE, before + MIN_GAIN)
    return np.where(is_translation[:, None], prior.vocabulary[nearest], embeddings)
