import re
from dataclasses import replace

import numpy as np
import pytest
from label_samples import detections, labelled, pictures

from keeneye.plots import mistakes, thumbnails
from keeneye.plots.report import write_report
from keeneye.training.record import Round, TrainingRecord

NAMES = ("<script>cat", r"$\oops$ 犬")
BOXES = [[0, 0, 20, 20], [30, 0, 50, 20], [60, 0, 80, 20], [0, 40, 20, 60]]


@pytest.fixture
def pair(tmp_path):
    """One object found, one faint, one taken for the other class, one unseen; one false alarm."""
    pictures(tmp_path, ["a&b.jpg"])
    found = detections(
        [*BOXES[:3], [60, 50, 80, 70]], [0.99, 0.2, 0.9, 0.8], [0, 0, 1, 1], names=NAMES
    )
    return found, labelled(BOXES, path=tmp_path / "a&b.jpg")


@pytest.fixture
def record(pair):
    rounds = [Round(10, 2, np.nan, 0.2), Round(20, 1, 0.5, 0.4)]
    filters = np.random.default_rng(0).normal(size=(20, 4, 4, 3)).astype(np.float32)
    return TrainingRecord(
        NAMES, 0.5, rounds, 9, [30, 4], [pair], [pair], filters, {"seed": "<0>"}, False
    )


def test_mistakes_come_worst_first(pair):
    assert [case.labelled.tolist() for case in mistakes.misses([pair], 0.5)] == [
        *BOXES[2:],
        BOXES[1],
    ]
    assert [case.severity[0] for case in mistakes.false_alarms([pair], 0.5)] == pytest.approx(
        [0.9, 0.8]
    )
    doubts = [case.caption.split("?")[0] for case in mistakes.doubtful_labels([pair], 0.5)]
    assert doubts == ["Wrong class", "Label missing", "Nothing there"]


def test_a_thumbnail_outlines_its_box(pair):
    case = mistakes.Case((0,), "", pair[1], None, np.array([30, 20, 55, 45], np.float32))
    rows, columns = np.nonzero(np.asarray(thumbnails.case_thumbnail(case))[..., 0] == 255)
    assert (rows.min(), columns.min(), rows.max(), columns.max()) == (30, 30, 130, 130)


def test_the_page_stands_alone_and_names_stay_text(record, tmp_path):
    write_report(record, tmp_path / "report.html", "<b>")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "<script" not in page
    assert "<td>&lt;script&gt;cat</td><td>30</td><td>4</td><td>0.50</td>" in page
    assert all(text in page for text in ("<h1>&lt;b&gt;</h1>", "&lt;0&gt;", "a&amp;b.jpg"))
    assert re.findall(r'(?:src|href)="(.{11})', page) == ["data:image/"] * 11


def test_a_run_stopped_at_once_still_has_a_report(record, tmp_path):
    bare = replace(record, rounds=[], held_out=[], trained_on=[], interrupted=True)
    write_report(bare, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "interrupted" in page
    assert "No objects were held out" in page
