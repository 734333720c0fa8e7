"""Telling the format of a file, or of the files in a folder, from their content."""

from pathlib import Path

from keeneye.labels.dataset import Problem
from keeneye.labels.draft import Draft
from keeneye.labels.formats import coco
from keeneye.labels.parsing import fault, parse_json, read_text


def read_drafts(path: Path) -> tuple[list[Draft], list[Problem]]:
    text = read_text(path)
    document = parse_json(text, path)
    if not coco.recognises(document):
        raise fault(path, "", "is not a COCO file")
    return [coco.read(document, text, path)], []
