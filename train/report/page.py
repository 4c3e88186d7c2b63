"""Reports as HTML files that stand alone: the style, the plots and the photos are all inside."""

import io
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from tagwell.model import PhotoError, Settings
from tagwell.model.decode import Decoder
from tagwell.model.previews import data_url, preview
from tagwell.train.data.dataset import by_kind
from tagwell.train.metrics import percent
from tagwell.train.report.report import Report

ROOT = Path(__file__).parents[2]
THUMBNAIL_SIDE = 280
INK = "#808789"  # legible on a light and on a dark page
COLOURS = ("#12917f", "#d9772b", "#5b7fd6", "#c4549a", "#9a9a22", "#8b6bd1")


def report_page(report: Report, title: str, settings: Settings) -> str:
    decoder = Decoder(settings)

    def thumbnail(path: str) -> str:
        try:
            return data_url(preview(decoder.decode(path), THUMBNAIL_SIDE), "jpeg")
        except PhotoError:
            return ""  # it has gone since it was scored

    paths = {photo.path for photos in (report.gallery, report.mistakes, report.suspects) for photo in photos}
    with ThreadPoolExecutor(settings.threads) as pool:
        thumbnails = dict(zip(paths, pool.map(thumbnail, paths), strict=True))
    plot = loss_plot({"": report.history}) if report.history else None
    return render(
        "report.html", title=title, report=report, thumbnails=thumbnails, plot=plot, problems=by_kind(report.problems)
    )


def render(template: str, **values: Any) -> str:
    loader = jinja2.FileSystemLoader([ROOT / "templates" / "report", ROOT / "static"])
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["percent"] = percent
    return environment.get_template(template).render(values)


def loss_plot(histories: Mapping[str, Sequence[Mapping[str, float]]]) -> Markup:
    """Training and validation loss, in one colour for each run."""
    import matplotlib as mpl  # slow to import
    from matplotlib.figure import Figure

    style: Any = dict.fromkeys(["text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"], INK)
    with mpl.rc_context(style | {"axes.spines.top": False, "axes.spines.right": False}):
        figure = Figure((7, 3.2), layout="constrained")
        axes = figure.subplots()
        for number, (name, history) in enumerate(histories.items()):
            photos, colour = [step["photos"] for step in history], COLOURS[number % len(COLOURS)]
            for kind, line in [("validation", "-o"), ("training", ":o")]:
                losses = [step[f"{kind}_loss"] for step in history]
                axes.plot(photos, losses, line, color=colour, markersize=3, label=f"{name} {kind}".strip())
        axes.set(xlabel="photos fitted on", ylabel="loss", ylim=(0, None))
        axes.legend(frameon=False, ncols=2)
        svg = io.StringIO()
        figure.savefig(
            svg, format="svg", transparent=True, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
        )
    return Markup("<svg" + svg.getvalue().partition("<svg")[2])
