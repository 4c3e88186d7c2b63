"""`tagwell prepare`, `tagwell new` and `tagwell import`."""

import os
from pathlib import Path
from typing import Any

import click

from tagwell.cli import options
from tagwell.cli.terminal import counted, say
from tagwell.model.backbones.registry import DEFAULT_BACKBONE, require_zero_shot


@click.command()
@options.model
@options.device
@click.option("--text-encoder", is_flag=True, help="Also what searches by words and tags of your own need.")
def prepare(model: str | None, device: str | None, text_encoder: bool) -> None:
    """Download and compile the model now.

    After this, tagging and serving start at once and work offline.
    """
    from tagwell.model import Settings, Tagger

    settings = Settings.read(model=model, device=device)
    tagger = Tagger.from_settings(settings)
    if text_encoder:
        from tagwell.model.zeroshot.onnx_text_encoder import prepare_text_encoder

        require_zero_shot(tagger.backbone, "--text-encoder")
        prepare_text_encoder(tagger.backbone, settings)
    say(f"Ready: {len(tagger.head.names)} tags, running in {tagger.encoder.precision}. The cache is {settings.cache}")


@click.command()
@options.tags
@options.encoding
@click.option("--threshold", type=options.Fraction(), help="The minimum score of a tag. Raise it for fewer wrong tags.")
@click.option(
    "--backbone",
    metavar="B",
    default=DEFAULT_BACKBONE,
    show_default=True,
    help="siglip2 is more accurate and knows many languages, and is slower.",
)
@options.keep_aspect
@options.output
def new(tag_list: str | None, tags_file: Path | None, output: Path, **choices: Any) -> None:
    """Make a zero-shot tagger from tag names alone."""
    if (tag_list is None) == (tags_file is None):
        raise click.UsageError("Give either --tags or --tags-file.")
    from tagwell.train import from_names

    names = from_names.new(tags_file or tag_list or "", output, **choices)
    say(f"Wrote {output}, with {counted(len(names), 'tag')}. Try it: tagwell serve --model {output}")


@click.command("import")
@click.argument("plain", metavar="PLAIN.pth", type=options.FILE)
@click.option("--tags", "tag_list", metavar='"a,b,c"', help="A name for each output, in order.")
@click.option("--labels", type=options.FILE, help="The label file that it was trained on, whose header has the names.")
@options.label_file(formats=("columns", "names"))
@click.option(
    "--size", type=click.IntRange(32, 1024), help="The side of its input. Default: 224, or 400 for MultiTag's files."
)
@click.option(
    "--normalize",
    type=click.Choice(["imagenet", "half", "none"]),
    help="By ImageNet's mean and deviation, from -1 to 1, or from 0 to 1. Default: imagenet, or none for MultiTag's.",
)
@click.option("--single-label", is_flag=True, help="It was trained with a softmax, to give one class.")
@options.output
def import_model(
    plain: Path,
    tag_list: str | None,
    labels: Path | None,
    size: int | None,
    normalize: str | None,
    single_label: bool,
    output: Path,
    **stated: Any,
) -> None:
    """Import a torchvision ResNet-50 that you have trained."""
    if tag_list and not labels and os.path.isfile(tag_list):  # noqa: PTH113 (a long list is no valid path)
        labels, tag_list = Path(tag_list), None
    if (tag_list is None) == (labels is None):
        raise click.UsageError("Such a file holds no tag names. Give either --tags or --labels.")
    if output.exists() and output.samefile(plain):
        raise click.UsageError("Writing over the original would lose it. Give another name with -o.")
    from tagwell.model.convert.import_resnet50 import default_input, import_resnet50, torchvision_preprocessing
    from tagwell.model.convert.state_dict import read_state_dict
    from tagwell.train.data.output_names import listed_names, tag_columns

    names = tag_columns(labels, **stated) if labels else listed_names(tag_list or "", "--tags")
    found = read_state_dict(plain)
    size, normalize = size or default_input(found)[0], normalize or default_input(found)[1]
    checkpoint = import_resnet50(found.weights, names, torchvision_preprocessing(size, normalize), single_label)
    checkpoint.save(output)
    say(f"Wrote {output}: {checkpoint.head.task}, {len(names)} tags, --size {size}, --normalize {normalize}.")
    say("The file does not record those. If it was trained otherwise, import it again with the right ones.")
