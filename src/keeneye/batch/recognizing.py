"""`recognize`: labels for the objects in many pictures, or for the rows of tables."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from keeneye.batch.describing import Describing, Sighting, Subject
from keeneye.batch.inputs import STANDARD_STREAM, Failure, Inputs, Location, open_inputs
from keeneye.batch.running import Workers, run
from keeneye.errors import KeeneyeError, LabelError, MediaError, SettingError
from keeneye.labels.folders import is_picture
from keeneye.recognition.recognizer import UNKNOWN, Recognition, Recognizer
from keeneye.recognition.samples import Floats, Samples
from keeneye.recognition.tables import column_key, read_rows

_AT_ONCE = 256


def recognize(
    source: Subject | list[Subject] | Mapping[str, ArrayLike],
    model: Recognizer | Location,
    *,
    each: bool = False,
    explain: bool = False,
    min_area: float | None = None,
    workers: int | None = None,
) -> list[Recognition]:
    """A result for the largest object in each picture, for `each` object, or for each row.

    `source` is a picture, mask or blob, a folder, a CSV file, or a list of these; or the columns of
    a table by name. Anything that cannot be read raises an error.
    """
    model = model if isinstance(model, Recognizer) else Recognizer.load(model)
    subjects = list(source) if isinstance(source, list | tuple) else [source]
    paths = [subject for subject in subjects if isinstance(subject, str | os.PathLike)]
    if subjects and len(paths) == len(subjects):
        results = []
        with open_inputs(paths) as inputs:
            for result in recognize_all(inputs, model, each, explain, min_area, Workers(workers)):
                if isinstance(result, Failure):
                    raise (LabelError if model.columns else MediaError)(result.error)
                results.append(result)
        return results
    if model.columns:
        return list(_label_rows("the table", _named_values(source, model), model, explain))
    describing = Describing.for_rules(model.rules, each, min_area)
    sightings: list[Sighting] = []
    for number, subject in enumerate(subjects, 1):
        name = os.fspath(subject) if isinstance(subject, str | Path) else f"picture {number}"
        sightings += describing.sightings(subject, name)  # type: ignore[arg-type]
    return list(_label_objects(sightings, model, explain))


def recognize_all(
    inputs: Inputs,
    model: Recognizer,
    each: bool,
    explain: bool,
    min_area: float | None,
    workers: Workers,
) -> Iterator[Recognition | Failure]:
    if model.columns:
        yield from _label_tables(inputs, model, explain)
        return
    found = run(Describing.for_rules(model.rules, each, min_area), inputs, workers)
    while group := list(islice(found, _AT_ONCE)):
        results = _label_objects(
            [one for one in group if isinstance(one, Sighting)], model, explain
        )
        yield from (one if isinstance(one, Failure) else next(results) for one in group)


def _label_objects(
    sightings: list[Sighting], model: Recognizer, explain: bool
) -> Iterator[Recognition]:
    objects = [sighting.description for sighting in sightings if sighting.description]
    results = model.label(Samples.of_objects(objects), explain) if objects else iter(())
    reason = {"text": "no object stands out from the background"} if explain else None
    for source, frame, box, description in sightings:
        result = next(results) if description else Recognition("", UNKNOWN, 0.0, reason=reason)
        yield result._replace(source=source, frame=frame, box=box)


def _label_tables(
    inputs: Inputs, model: Recognizer, explain: bool
) -> Iterator[Recognition | Failure]:
    for source, path in inputs.given.items():
        try:
            if is_picture(path.name) or path.is_dir():
                raise LabelError(f"{source}: is no CSV file, but the model learnt from a table")
            table = read_rows(path if source == STANDARD_STREAM else Path(source), model.columns)
        except KeeneyeError as error:
            yield Failure(source, str(error).replace(str(path), source))
        else:
            yield from _label_rows(source, table.values, model, explain)


def _label_rows(
    source: str, values: Floats, model: Recognizer, explain: bool
) -> Iterable[Recognition]:
    results = model.label(Samples.of_table(model.columns, values), explain)
    return (result._replace(source=source, row=row) for row, result in enumerate(results, 1))


def _named_values(table: object, model: Recognizer) -> Floats:
    """From a dictionary or data frame. A bare array's columns could be in any order."""
    items = table.items() if hasattr(table, "items") else ()
    given = {column_key(str(name)): column for name, column in items}
    if missing := [name for name in model.columns if column_key(name) not in given]:
        raise SettingError(
            f"the model needs a CSV file, or columns named {', '.join(missing):.300}"
        )
    try:
        columns = [np.array(given[column_key(name)], float, ndmin=1) for name in model.columns]
        values = np.stack(columns, axis=1)
    except (TypeError, ValueError) as error:
        raise SettingError(f"the columns must be equally many numbers: {error}") from error
    for row, column, *_ in np.argwhere(~np.isfinite(values))[:1]:
        raise SettingError(f"row {row + 1} has no number for {model.columns[column]}")
    return values
