"""`learn`: from a folder of pictures for each class, or a table, to a recognizer."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from keeneye.batch.describing import Describing, Sighting, Subject
from keeneye.batch.inputs import Failure, Item, Location
from keeneye.batch.running import Workers, run
from keeneye.errors import LabelError, OutputError, SettingError
from keeneye.labels.folders import is_picture, walk
from keeneye.labels.splits import split_named
from keeneye.recognition.choosing import check_method, choose
from keeneye.recognition.costs import Costs, cost_matrix
from keeneye.recognition.recognizer import Recognizer
from keeneye.recognition.rules import Rules
from keeneye.recognition.samples import Examples, Samples
from keeneye.recognition.tables import SUFFIXES, read_examples
from keeneye.text import printable

MAX_CLASSES = 1000
_MOST_LISTED = 10


def learn(
    source: Location | Mapping[str, Iterable[Subject]],
    output: Location | None = None,
    *,
    method: str | None = None,
    loss: Costs | None = None,
    rules: Location | Rules | None = None,
    label: str | None = None,
    workers: int | None = None,
) -> Recognizer:
    """Cross-validate the methods that apply, and keep the best; save it if there is an `output`.

    `source` is a folder with a folder of pictures for each class, a CSV file whose column `label`
    names each row's class, or for each class a list of pictures, masks or blobs.
    """
    if output is not None:
        _check_output(Path(output), [source, loss, rules])
    if not isinstance(rules, Rules | None):
        rules = Rules.read(rules)
    if not (isinstance(source, Mapping) or Path(source).exists()):
        raise LabelError(f"{source}: no such file or folder")
    is_table = not (isinstance(source, Mapping) or Path(source).is_dir())
    check_method(method, rules, is_table)
    if label and not is_table:
        raise SettingError("a label column is for tables; folders are named after their classes")
    left_out: list[str] = []
    if isinstance(source, Mapping):
        examples = _from_memory(source, Describing.for_rules(rules))
    elif is_table:
        examples, left_out = _from_table(Path(source), label, rules)
    else:
        items, left_out = _list_folder(Path(source))
        labels = _check_classes([item.relative.parts[0] for item in items], source)
        if loss is not None:
            cost_matrix(loss, labels)  # A fault in it should not wait for the pictures.
        found = run(Describing.for_rules(rules), items, Workers(workers))
        names = {item.source: (item.relative.parts[0], item.relative.as_posix()) for item in items}
        examples = _from_sightings((sighting, *names[sighting.source]) for sighting in found)
    model = replace(choose(examples, method, loss, rules), left_out=left_out)
    if output is not None:
        model.save(output)
    return model


def _check_output(output: Path, inputs: Iterable[object]) -> None:
    if is_picture(output.name) or output.suffix.lower() in SUFFIXES:
        raise OutputError(
            f"{output}: is named like a picture or table; end the model's name in .npz"
        )
    if output.is_dir():
        raise OutputError(f"{output}: is a folder; name the model's file, such as model.npz")
    for given in inputs:
        with suppress(OSError):
            if isinstance(given, str | os.PathLike) and output.samefile(given):
                raise OutputError(f"{output}: is an input; choose another name for the model")


def _check_classes(labels: Sequence[str], source: object) -> list[str]:
    classes = sorted(set(labels))
    if len(classes) < 2:
        found = f"only {classes[0]!r}" if classes else "none"
        raise LabelError(f"{source}: learning needs at least two classes, and found {found}")
    if len(classes) > MAX_CLASSES:
        raise LabelError(f"{source}: has {len(classes):,} classes; the limit is {MAX_CLASSES:,}")
    return classes


def _from_table(file: Path, label: str | None, rules: Rules | None) -> tuple[Examples, list[str]]:
    if is_picture(file.name):
        raise LabelError(f"{file}: is one picture; give a folder that has a folder for each class")
    table = read_examples(file, label)
    _check_classes(table.labels, file)
    if rules:
        rules.check(table.columns)
    names = [f"row {number}" for number in range(1, len(table.labels) + 1)]
    samples = Samples.of_table(table.columns, table.values)
    return Examples(samples, table.labels, names, table.columns), table.left_out


def _list_folder(root: Path) -> tuple[list[Item], list[str]]:
    """The pictures in the folders of `root`, and the names of all other files."""
    items, left_out, classes = [], [], []
    for folder, names in walk(root):
        classes += [folder.name] if folder.parent == root and folder != root else []
        for name in names:
            path, relative = folder / name, (folder / name).relative_to(root)
            if is_picture(name) and folder != root:
                items.append(Item(str(path), path.absolute(), relative))
            else:
                left_out.append(relative.as_posix())
    if not classes:
        raise LabelError(f"{root}: holds no folders; put each class's pictures in one of its name")
    if all(name.isalpha() and split_named([name]) for name in classes):
        raise LabelError(
            f"{root}: {' and '.join(classes)} are no classes; give the training folder"
        )
    if empty := sorted(set(classes).difference(item.relative.parts[0] for item in items)):
        raise LabelError(f"{root / empty[0]}: this class has no pictures; add some, or remove it")
    return items, left_out


def _from_memory(classes: Mapping[str, Iterable[Subject]], describing: Describing) -> Examples:
    def sightings() -> Iterator[tuple[Sighting, str, str]]:
        for label, subjects in classes.items():
            if not isinstance(subjects, list | tuple | Iterator):
                raise SettingError(f"the examples of {label!r} must be given as a list")
            number = 0
            for number, subject in enumerate(subjects, 1):
                name = str(subject) if isinstance(subject, str | Path) else f"{label} {number}"
                yield from ((one, str(label), name) for one in describing.sightings(subject, name))
            if not number:
                raise LabelError(f"the class {label!r} has no examples")

    _check_classes(list(map(str, classes)), "the examples")
    return _from_sightings(sightings())


def _from_sightings(found: Iterable[tuple[Sighting | Failure, str, str]]) -> Examples:
    """Each comes with its class and its name."""
    rows, faults = [], []
    for sighting, label, name in found:
        if isinstance(sighting, Failure):
            faults.append(sighting.error)
        elif sighting.description is None:
            faults.append(f"{sighting.source}: no object stands out from the background")
        else:
            rows.append((sighting.description, label, name))
    if faults:
        more = [f"and {len(faults) - _MOST_LISTED} more"] if len(faults) > _MOST_LISTED else []
        raise LabelError("\n".join([*map(printable, faults[:_MOST_LISTED]), *more]))
    descriptions, labels, names = zip(*rows, strict=True)
    return Examples(Samples.of_objects(descriptions), labels, names)
