"""The real networks on real photos."""

import json

import numpy as np
import pytest
import timm
import torch
from PIL import Image
from torch.nn.functional import normalize

from tagwell.model import Settings, Tagger
from tagwell.model.backbones.network import Network
from tagwell.model.backbones.registry import BACKBONES, zero_shot_spec
from tagwell.model.checkpoint import Checkpoint
from tagwell.model.compile.calibration import sample_crops
from tagwell.model.features import l2_normalize
from tagwell.model.runtime.torch_encoder import TorchEncoder
from tagwell.model.zeroshot.builtin import BACKBONE, TAG_FILE, checkpoint_path
from tagwell.model.zeroshot.new_model import new_checkpoint
from tagwell.model.zeroshot.onnx_text_encoder import text_encoder
from tagwell.model.zeroshot.shipped import shipped_embeddings
from tagwell.model.zeroshot.tag_file import read_tag_file, read_tag_list
from tagwell.model.zeroshot.torch_text_encoder import TorchTextEncoder
from tagwell.model.zeroshot.write_shipped import phrases_to_ship

from pictures import REAL, saved, speckled
from processes import ROOT, tagwell

# The tag that a photo must get, and the others that would be right.
RIGHT = {
    "astronaut": ("Person", {"Flag", "Helmet", "Smile", "Portrait"}),
    "cat": ("Cat", {"Animal", "Pet"}),
    "coffee": ("Coffee", {"Drink", "Table", "Furniture"}),
    "motorcycle": ("Motorcycle", {"Vehicle"}),
    "temple": ("Temple", {"Building", "Tower", "Palace", "Trees", "Lake", "Water", "Sky", "Scenery", "Monument"}),
    "flower": ("Flowers", {"Garden", "Plants"}),
}


@pytest.fixture(scope="module")
def checkpoint(everyday, cache):
    return Checkpoint.load(checkpoint_path(cache))


@pytest.fixture(scope="module")
def in_float(checkpoint):
    return float_tagger(checkpoint)


@pytest.fixture(scope="module")
def resnet(real_weights):
    return new_checkpoint(read_tag_file(ROOT / "tests/stored/everyday-1.txt"))


@pytest.fixture(scope="module")
def resnet_taggers(resnet, tmp_path_factory):
    resnet.save(path := tmp_path_factory.mktemp("resnet") / "m.pth")
    return Tagger.load(path), float_tagger(resnet)


def float_tagger(checkpoint):
    return Tagger(TorchEncoder(checkpoint.backbone, "cpu"), checkpoint.head, Settings.read())


@pytest.mark.parametrize("photo", RIGHT)
def test_the_everyday_tagger_is_right(in_float, photo):
    """In float, since int8 differs from CPU to CPU. The int8 test below bounds that difference."""
    needed, allowed = RIGHT[photo]
    given = {tag.name for tag in in_float.tag(REAL[photo])}
    assert needed in given
    assert given <= {needed, *allowed}


@pytest.mark.parametrize("colour", [(0, 0, 0), (128, 128, 128), (250, 220, 0)])
def test_a_picture_of_nothing_gets_no_tags(everyday, colour):
    assert everyday.tag(saved(speckled(colour, size=(320, 240)))) == []


def test_a_heatmap_marks_the_tags_own_half_of_the_photo(everyday):
    pair = Image.new("RGB", (600, 300))
    for left, photo in [(0, "cat"), (300, "motorcycle")]:
        pair.paste(Image.open(REAL[photo]).resize((300, 300)), (left, 0))
    cat, motorcycle = (everyday.head.heatmap(everyday.features(pair), tag) for tag in ("Cat", "Motorcycle"))
    assert cat[:, :3].mean() > 5 * cat[:, 4:].mean()
    assert motorcycle[:, 4:].mean() > 5 * motorcycle[:, :3].mean()


@pytest.mark.parametrize("photo", RIGHT)
def test_the_resnets_int8_scores_are_those_of_float(resnet_taggers, photo):
    cosine, errors = int8_against_float(*resnet_taggers, photo)
    assert cosine > 0.985
    assert errors.max() < 0.1
    assert errors.mean() < 0.004


@pytest.mark.parametrize("photo", RIGHT)
def test_the_built_in_taggers_int8_scores_are_near_those_of_float(everyday, in_float, photo):
    """Rounding may merge other tokens, so single scores can move by 0.2."""
    cosine, errors = int8_against_float(everyday, in_float, photo)
    # With VNNI, the worst of these photos give 0.981 and 0.004.
    assert cosine > 0.96
    assert errors.mean() < 0.01
    assert RIGHT[photo][0] in {tag.name for tag in everyday.tag(REAL[photo])}


def int8_against_float(in_int8, in_float, photo):
    assert in_int8.encoder.precision == "int8"
    ours, reference = (tagger.encode_photo(REAL[photo])[1] for tagger in (in_int8, in_float))
    errors = np.abs(in_int8.head.scores(ours) - in_float.head.scores(reference))
    return ours.embedding.astype(np.float32) @ reference.embedding, errors


def test_a_siglip2_checkpoint_of_format_1_merges_no_tokens_and_keeps_its_prior(checkpoint, tmp_path):
    checkpoint.save(path := tmp_path / "m.pth")
    content = torch.load(path, weights_only=True) | {"version": 1}
    del content["token_merging"], content["taxonomy"]
    del content["head"]["prior.specificity"], content["head"]["prior.top_cells"]
    torch.save(content, path)
    old = Checkpoint.load(path)
    assert (old.head.prior.top_cells, np.ptp(old.head.prior.offsets)) == (5, 0)
    assert old.backbone.space == "f211b44b62406bfad00d"  # as in 0.1.0, so that its library is not encoded again

    siglip = timm.create_model("vit_base_patch16_siglip_224", num_classes=0).eval().requires_grad_(False)
    siglip.load_state_dict(old.backbone.weights)
    network, pixels = Network(old.backbone), torch.from_numpy(sample_crops(1, old.backbone.preprocessing))
    tokens = siglip.forward_features((pixels.permute(0, 3, 1, 2) - network.mean) / network.std)
    pooled, cells = network(pixels)
    torch.testing.assert_close(pooled[:, :768], normalize(siglip.attn_pool(tokens)), atol=1e-4, rtol=0)
    torch.testing.assert_close(cells[:, 1], siglip.attn_pool(tokens[:, [2, 3, 16, 17]]), atol=1e-4, rtol=0)


@pytest.mark.parametrize("backbone", [name for name in BACKBONES if zero_shot_spec(name)])
def test_the_shipped_embeddings_are_current(real_weights, backbone):
    shipped = shipped_embeddings(backbone)
    assert list(shipped) == phrases_to_ship(backbone), "Run: python -m tagwell.model.zeroshot.write_shipped"
    sample = list(shipped)[::50]
    fresh = TorchTextEncoder(backbone).embed(sample)
    np.testing.assert_allclose([shipped[phrase] for phrase in sample], fresh, atol=1e-3)


def test_making_the_built_in_tagger_loads_no_text_encoder(real_weights, monkeypatch):
    monkeypatch.setattr(TorchTextEncoder, "__init__", None)
    assert len(new_checkpoint(read_tag_file(TAG_FILE), backbone=BACKBONE).head.names) > 400


@pytest.mark.parametrize("backbone", [name for name in BACKBONES if zero_shot_spec(name)])
def test_the_compiled_text_encoder_agrees_with_pytorchs(real_weights, settings, backbone):
    phrases = ["gelato", "a girl in a pink dress climbing the stairs", "Straßenbahn", "猫"]
    centre = np.mean(list(shipped_embeddings(backbone).values()), axis=0, dtype=np.float32)
    ours, reference = (one.embed(phrases) for one in (text_encoder(backbone, settings), TorchTextEncoder(backbone)))
    assert (l2_normalize(ours - centre) * l2_normalize(reference - centre)).sum(axis=1).min() > 0.995


def test_the_embedding_is_clips_own(resnet):
    clip = timm.create_model("resnet50_clip").eval()
    clip.load_state_dict(resnet.backbone.weights)
    network, pixels = Network(resnet.backbone), torch.from_numpy(sample_crops(2, resnet.backbone.preprocessing))
    with torch.no_grad():
        expected = normalize(clip((pixels.permute(0, 3, 1, 2) - network.mean) / network.std))
    torch.testing.assert_close(network(pixels)[0][:, :1024], expected, atol=1e-4, rtol=0)


def test_adding_a_tag_changes_no_other_tags_score(resnet_taggers):
    features = resnet_taggers[0].features(Image.open(REAL["cat"]))
    few, more = (
        new_checkpoint(read_tag_list(tags)).head.scores(features)
        for tags in ("Shrek: a ginger cat, boat", "Shrek: a ginger cat, boat, kitten, tabby cat")
    )
    assert more[:2] == pytest.approx(few, abs=1e-4)
    assert few[0] > zero_shot_spec("clip-resnet50").threshold > 0.05 > few[1]


def test_a_thousand_tags_fit_in_100_mb(resnet, tmp_path):
    of_tags = {
        name: array for name, array in resnet.head.to_arrays().items() if array.shape[:1] == (len(resnet.head.names),)
    }
    arrays = resnet.head.to_arrays() | {
        name: np.resize(array, (1000, *array.shape[1:])) for name, array in of_tags.items()
    }
    metadata = {"task": "multi-label", "tags": [f"tag {number}" for number in range(1000)], "descriptions": [""] * 1000}
    head = resnet.head.from_parts(metadata, arrays)
    Checkpoint(resnet.backbone, head, {}).save(tmp_path / "m.pth")
    assert (tmp_path / "m.pth").stat().st_size < 100e6


def test_a_new_tagger_and_the_built_in_one_work_offline(everyday, tmp_path):
    assert tagwell("new", "--tags", "espresso,boat", "-o", tmp_path / "m.pth").returncode == 0
    for model, best in [(tmp_path / "m.pth", "espresso"), ("", "Coffee")]:
        result = tagwell("tag", REAL["coffee"], "--json", TAGWELL_MODEL=model, HF_HUB_OFFLINE=1, HF_HUB_CACHE=tmp_path)
        assert json.loads(result.stdout)["tags"][0]["name"] == best
