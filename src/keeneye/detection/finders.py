"""Choosing the finder for a model's name or file."""

import os
from importlib import import_module

from keeneye.detection.finder import Finder
from keeneye.detection.model_file import CLASSICAL, ModelFile, is_classical
from keeneye.detection.scan_verify import ScanVerify

Model = str | os.PathLike[str] | ModelFile | Finder


def open_finder(model: Model, threads: int) -> Finder:
    if isinstance(model, Finder):
        return model
    if isinstance(model, ModelFile):
        return ScanVerify(model, threads)
    if not is_classical(model):
        return ScanVerify(ModelFile.open(model), threads)
    shipped = isinstance(model, str) and model in CLASSICAL
    module, name = CLASSICAL[str(model) if shipped else "face-classic"]
    kind = getattr(import_module(f"keeneye.detection.{module}"), name)
    return kind() if shipped else kind(model)
