"""A training record as one HTML file that needs no other, and no script."""

import base64
import io
import math
import os
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template

import matplotlib
from matplotlib.figure import Figure
from PIL import Image

from keeneye.detection.scoring import Evaluation, Scores, score
from keeneye.errors import MediaError
from keeneye.plots import curves, mistakes, thumbnails
from keeneye.storage import atomic_write
from keeneye.training.record import TrainingRecord

_CASES = 12
_CASES_A_PICTURE = 3
_FEW_OBJECTS = 30


def write_report(
    record: TrainingRecord, path: str | os.PathLike[str], title: str = "Training report"
) -> None:
    """Write the report. It holds crops of the labelled pictures, so share it as you would them."""
    scores = score(record.held_out, record.class_names)
    threshold = record.threshold
    template = Template(files("keeneye.plots").joinpath("report.html").read_text("utf-8"))
    page = template.substitute(
        title=escape(title),
        warnings="".join(f'<p class="warning">{text}</p>' for text in _warnings(record, scores)),
        headline=_headline(scores, threshold),
        basis=(
            f"Trained on {sum(record.training_objects):,} objects in {record.training_pictures:,} "
            f"pictures. Scored on {scores.curve.objects:,} objects in {len(record.held_out):,} "
            "held-out pictures. They also chose the threshold, so expect a little less elsewhere."
        ),
        classes=_class_table(record, scores),
        precision_recall=_svg(curves.precision_recall(scores, threshold), "Precision and recall"),
        learning=_svg(curves.learning_curves(record.rounds), "Learning curves"),
        label_color=thumbnails.LABEL_COLOR,
        detection_color=thumbnails.DETECTION_COLOR,
        misses=_gallery(mistakes.misses(record.held_out, threshold)),
        false_alarms=_gallery(mistakes.false_alarms(record.held_out, threshold)),
        doubts=_gallery(mistakes.doubtful_labels(record.trained_on, threshold)),
        filters=_bitmap(thumbnails.filter_sheet(record.filters), "png", "Filters"),
        facts="".join(_row(fact) for fact in record.facts.items()),
    )
    with atomic_write(path) as temporary:
        temporary.write_text(page, "utf-8", "replace")


def _warnings(record: TrainingRecord, scores: Evaluation) -> list[str]:
    texts = ["Training was interrupted; this is the best model so far."] * record.interrupted
    if not scores.curve.objects:
        texts.append("No objects were held out, so there is no score. Label more pictures.")
    elif scores.curve.objects < _FEW_OBJECTS:
        texts.append(
            f"These scores are rough: held-out objects number only {scores.curve.objects}."
        )
    return texts


def _figure(value: float) -> str:
    return "\N{EN DASH}" if math.isnan(value) else f"{value:.2f}"


def _headline(scores: Evaluation, threshold: float) -> str:
    figures = {
        "AP50": scores.ap50,
        "precision": scores.curve.precision_above(threshold),
        "recall": scores.curve.recall_above(threshold),
        "threshold": threshold,
    }
    return "".join(f"<div><b>{_figure(value)}</b>{name}</div>" for name, value in figures.items())


def _row(cells: Iterable[object], tag: str = "td") -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>\n"


def _class_table(record: TrainingRecord, scores: Evaluation) -> str:
    header = [
        "class",
        "trained on",
        "held out",
        "AP50",
        "AP",
        "precision",
        "recall",
        "false alarms",
    ]
    header += ["landmark error"] * (not math.isnan(scores.landmark_error))

    def cells(name: str, trained: int, each: Scores) -> list[str]:
        curve, threshold = each.curve, record.threshold
        figures = (
            each.ap50,
            each.ap,
            curve.precision_above(threshold),
            curve.recall_above(threshold),
        )
        return [
            *(name, f"{trained:,}", f"{curve.objects:,}", *map(_figure, figures)),
            *(f"{curve.counts_at(threshold)[1]:,}", _figure(each.landmark_error)),
        ][: len(header)]

    rows = map(cells, scores.classes, record.training_objects, scores.classes.values())
    total = _row(cells("all", sum(record.training_objects), scores), "th")
    return _row(header, "th") + "".join(map(_row, rows)) + total * (len(scores.classes) > 1)


def _gallery(cases: Sequence[mistakes.Case]) -> str:
    shown: list[str] = []
    uses: Counter[Path] = Counter()
    for case in cases:
        path = case.picture.path
        uses[path] += 1
        if uses[path] <= _CASES_A_PICTURE and len(shown) < _CASES:
            try:
                picture = _bitmap(thumbnails.case_thumbnail(case), "jpeg", case.caption)
            except MediaError:  # moved since training began; no reason to lose the report
                picture = ""
            name = escape(path.name)
            caption = f"{escape(case.caption)}<small>{name}</small>"
            shown.append(f"<figure>{picture}<figcaption>{caption}</figcaption></figure>")
    if not shown:
        return "<p><b>None.</b></p>"
    return f'<div class="gallery">{"".join(shown)}</div><p>{len(shown)} of {len(cases):,}.</p>'


def _image(data: io.BytesIO, kind: str, description: str) -> str:
    encoded = base64.b64encode(data.getvalue()).decode()
    return f'<img alt="{escape(description)}" src="data:image/{kind};base64,{encoded}">'


def _bitmap(image: Image.Image, kind: str, description: str) -> str:
    data = io.BytesIO()
    image.save(data, kind, quality=85)
    return _image(data, kind, description)


def _svg(figure: Figure, description: str) -> str:
    data = io.BytesIO()
    # Text stays text, so the browser finds a font for class names in any script.
    with matplotlib.rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure.savefig(data, format="svg", metadata={"Date": None})
    return _image(data, "svg+xml", description)
