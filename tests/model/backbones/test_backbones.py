import logging

import pytest
import timm
import torch
from safetensors.torch import save_file

from tagwell.model import Tagger, TagwellError
from tagwell.model.backbones import download_progress
from tagwell.model.backbones.download_progress import DownloadProgress
from tagwell.model.backbones.network import Backbone, Network
from tagwell.model.backbones.registry import BACKBONES, IMAGENET, BackboneSpec, Preprocessing
from tagwell.model.backbones.trunks import compact_weights, last_stage
from tagwell.model.checkpoint import Checkpoint
from tagwell.model.zeroshot import new_model
from tagwell.model.zeroshot.tag_file import read_tag_list

from pictures import REAL
from processes import run


@pytest.mark.parametrize(
    ("name", "size", "is_localised"),
    [
        ("tf_efficientnetv2_b0", 96, True),
        ("test_vit", 160, True),
        ("swinv2_tiny_window8_256", 256, True),
        ("mobilenetv3_small_050", 64, False),
    ],
)
def test_each_layout_of_timms_gives_its_classifiers_input_and_a_grid_of_cells(name, size, is_localised):
    trunk = timm.create_model(name, num_classes=0).eval()
    network = Network(Backbone(name, Preprocessing(size, (0,) * 3, (1,) * 3), trunk.state_dict()))
    pixels = torch.randint(0, 255, (2, size, size, 3), dtype=torch.uint8, generator=torch.Generator().manual_seed(0))
    pooled, cells = network(pixels)
    torch.testing.assert_close(pooled, trunk(pixels.permute(0, 3, 1, 2) / 255), atol=1e-4, rtol=1e-3)
    assert cells.shape == (2, 49, pooled.shape[1])
    assert (cells[0, 0] != cells[0, 20]).any() == is_localised


def test_a_new_backbone_needs_only_an_entry_in_the_registry(monkeypatch, tmp_path):
    weights = timm.create_model("test_resnet", num_classes=0).state_dict()
    save_file(weights, tmp_path / "model.safetensors")
    monkeypatch.setattr("tagwell.model.backbones.trunks.download", lambda _, file: tmp_path / file)
    monkeypatch.setitem(BACKBONES, "mine", BackboneSpec("test_resnet", repository="someone/mine"))
    new = Backbone.pretrained("mine")
    Checkpoint(new, new_model.new_head(read_tag_list("a, b"), new), {}).save(tmp_path / "m.pth")
    loaded = Checkpoint.load(tmp_path / "m.pth")
    assert (loaded.backbone.name, loaded.head.weights.shape) == ("mine", (2, 96))
    torch.testing.assert_close(loaded.backbone.weights, weights, atol=1e-3, rtol=1e-3, check_dtype=False)


def test_the_last_stage_of_a_resnet_is_layer4():
    trunk = timm.create_model("resnet18", num_classes=0)
    assert {part for module in last_stage(trunk) for part in module.parameters()} == set(trunk.layer4.parameters())


@pytest.mark.parametrize(
    ("name", "suggestion"), [("siglip", "siglip2"), ("resnet5o", "resnet50"), ("EfficientNetV2", "efficientnetv2_")]
)
def test_an_unknown_name_gets_suggestions(name, suggestion):
    with pytest.raises(TagwellError, match=f"Did you mean .*{suggestion}"):
        Backbone.pretrained(name)


@pytest.mark.parametrize("name", ["local-dir:resnet50", "resnet50.tag:elsewhere"])
def test_a_checkpoint_cannot_make_timm_fetch_anything(random_checkpoint, tmp_path, name):
    head = Checkpoint.load(random_checkpoint).head
    Checkpoint(Backbone(name, IMAGENET, {}), head, {}).save(tmp_path / "m.pth")
    with pytest.raises(TagwellError, match="needs the backbone"):
        Checkpoint.load(tmp_path / "m.pth")


def test_a_variance_beyond_float16_is_kept():
    norm = torch.nn.BatchNorm2d(1)
    norm.running_var += 1e6
    assert compact_weights(norm)["running_var"].isfinite().all()


def test_zero_shot_needs_a_backbone_with_a_text_encoder(tmp_path):
    assert (
        "Use clip-resnet50 or siglip2"
        in run("new", "--tags", "a", "--backbone", "resnet50", "-o", tmp_path / "m.pth").stderr
    )


def test_siglip2_knows_other_languages_and_runs_in_int8(real_weights, tmp_path):
    new_model.new_checkpoint(read_tag_list("Katze, café, 花, мотоцикл"), backbone="siglip2").save(tmp_path / "m.pth")
    tagger = Tagger.load(tmp_path / "m.pth")
    given = [[tag.name for tag in tagger.tag(REAL[photo])] for photo in ("cat", "coffee", "flower", "motorcycle")]
    assert (given, tagger.encoder.precision) == ([["Katze"], ["café"], ["花"], ["мотоцикл"]], "int8")


@pytest.mark.parametrize(
    ("options", "pads"), [([], True), (["--no-keep-aspect"], False), (["--backbone", "siglip2"], False)]
)
def test_the_default_resnet_keeps_a_photos_shape(real_weights, tmp_path, options, pads):
    assert run("new", "--tags", "dog", *options, "-o", tmp_path / "m.pth").exit_code == 0
    assert Checkpoint.load(tmp_path / "m.pth").backbone.preprocessing.keep_aspect == pads


def test_a_download_reports_its_progress_where_there_is_no_terminal(monkeypatch, caplog):
    monkeypatch.setattr(download_progress, "LINE_SECONDS", 0)
    monkeypatch.setattr(logging.getLogger("tagwell"), "propagate", True)
    with caplog.at_level("INFO", "tagwell"), DownloadProgress(total=1_500_000_000, name="hub", disable=None) as bar:
        bar.update(600_000_000)
    assert "Downloaded 40% of 1.50GB" in caplog.text
