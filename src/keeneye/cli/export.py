"""`keeneye detect --format coco`, `voc` and `yolo`."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from keeneye.batch.findings import Finding
from keeneye.batch.inputs import STANDARD_STREAM, is_media_name
from keeneye.cli.batches import Batch
from keeneye.detection.detector import Detector
from keeneye.labels.writing import Result, to_coco, write_coco, write_voc, write_yolo


def export(
    findings: Iterable[Finding], kind: str, output: str | None, detector: Detector, batch: Batch
) -> None:
    """Write the findings as labels. Without an output, COCO goes to standard output."""
    results = _still_pictures(findings, kind, batch)
    classes, points = detector.class_names, detector.landmark_names
    if output is None:
        if kind != "coco":
            raise click.UsageError(f"--format {kind} writes a file a picture: give -o FOLDER")
        click.echo(json.dumps(to_coco(results, classes, points)))
    elif STANDARD_STREAM in batch.inputs.given:
        raise click.UsageError("saved labels name their pictures, so they need files, not -")
    elif is_media_name(Path(output)) or Path(output).resolve() in _files(batch):
        raise click.UsageError(f"{output}: labels there could replace a picture or video")
    elif kind == "coco":
        write_coco(Path(output), results, classes, points)
    elif kind == "voc":
        write_voc(Path(output), results)
    else:
        write_yolo(Path(output), results, classes)


def _files(batch: Batch) -> set[Path]:
    return {path.resolve() for path in batch.inputs.given.values() if path.is_file()}


def _still_pictures(findings: Iterable[Finding], kind: str, batch: Batch) -> Iterator[Result]:
    refused = None
    for finding in findings:
        if finding.frame is None:
            yield finding.source, finding.width, finding.height, finding.detections
        elif finding.source != refused:
            refused = finding.source
            batch.fail(f"{refused}: {kind} labels cannot hold frames or pages; use --format jsonl")
