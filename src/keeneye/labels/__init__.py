"""Labels, as annotation tools save them, read into one type."""

from keeneye.labels.dataset import Dataset, LabelledPicture, Problem, merge
from keeneye.labels.reading import read_backgrounds, read_held_out, read_labels, read_training
from keeneye.labels.summary import summarize

__all__ = [
    "Dataset",
    "LabelledPicture",
    "Problem",
    "merge",
    "read_backgrounds",
    "read_held_out",
    "read_labels",
    "read_training",
    "summarize",
]
