"""Reading labels from a file or folder, keeping its training and test pictures apart."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from keeneye.errors import SettingError
from keeneye.labels.checking import check
from keeneye.labels.dataset import Dataset, Problem, merge
from keeneye.labels.draft import Draft, Entry
from keeneye.labels.folders import pictures_under
from keeneye.labels.locating import Locator
from keeneye.labels.parsing import fault
from keeneye.labels.recognising import read_drafts
from keeneye.labels.splits import SPLITS, TEST, TRAIN, VALIDATION, split_named

PathLike = str | os.PathLike[str]
Labels = PathLike | Dataset


def read_labels(path: PathLike, split: str | None = None, *, skip_faulty: bool = False) -> Dataset:
    """Read and check the labels in a file or folder, whatever their format.

    Where the path holds several splits, `split` must name one: "train", "validation" or "test".
    A fault that cannot be mended raises `LabelError`, unless `skip_faulty` leaves its picture out.
    """
    source = _Source(Path(path), skip_faulty)
    held = " and ".join(source.parts)
    if split is None:
        if len(source.parts) > 1:
            raise fault(source.path, "", f"holds the splits {held}; choose one with `split`")
        return source.read(next(iter(source.parts)))
    name = split_named([split])
    if name is None:
        raise SettingError(f"split must be one of {', '.join(SPLITS)}, not {split!r}")
    if name not in source.parts:
        cause = f"has no {name} split, only {held}"
        raise fault(
            source.path, "", cause if len(source.parts) > 1 else "is not divided into splits"
        )
    return source.read(name)


def read_training(
    labels: Labels | Iterable[Labels],
    validation: Labels | None = None,
    *,
    backgrounds: PathLike | Iterable[PathLike] = (),
    skip_faulty: bool = False,
) -> tuple[Dataset, Dataset | None]:
    """The pictures to train on, and those to validate on if `labels` or `validation` has any.

    A test split under a path goes into neither. The two share no picture, and have the same
    classes (those with objects to train on) and keypoints.
    """
    given = [labels] if isinstance(labels, str | os.PathLike | Dataset) else list(labels)
    where = Path(next((each for each in given if not isinstance(each, Dataset)), "the labels"))
    parts, validating, reserved, notes = [], [], set(), []
    for each in given:
        if isinstance(each, Dataset):
            parts.append(each)
            continue
        source = _Source(Path(each), skip_faulty)
        if len(source.parts) > 1 and TRAIN not in source.parts:
            held = " and ".join(source.parts)
            raise fault(source.path, "", f"has no training split, only {held}")
        parts.append(source.read(next(iter(source.parts))))
        if TRAIN in source.parts and VALIDATION in source.parts:
            reserved.update(source.paths(VALIDATION))
            validating += [] if validation else [source.read(VALIDATION)]
        if TRAIN in source.parts and TEST in source.parts:
            reserved.update(source.paths(TEST))
            count = len(source.parts[TEST].entries)
            notes.append(f"the test split ({count:,} pictures) is not trained on")
    if isinstance(validation, Dataset):
        validating.append(validation)
    elif validation:
        validating.append(read_held_out(validation, prefer=VALIDATION, skip_faulty=skip_faulty))
    folders = [backgrounds] if isinstance(backgrounds, str | os.PathLike) else backgrounds
    parts += [read_backgrounds(folder, skip_faulty=skip_faulty) for folder in folders]
    return _keep_apart(
        merge(parts), merge(validating) if validating else None, reserved, notes, where
    )


def _keep_apart(
    training: Dataset, held_out: Dataset | None, reserved: set[Path], notes: list[str], where: Path
) -> tuple[Dataset, Dataset | None]:
    reserved = reserved | {picture.path for picture in (held_out.pictures if held_out else ())}
    kept = tuple(picture for picture in training.pictures if picture.path not in reserved)
    if not kept:
        raise fault(where, "", "every training picture is also a validation or test picture")
    if shared := len(training.pictures) - len(kept):
        notes.append(f"{shared:,} training pictures are also held out, so are not trained on")
    used = {index for picture in kept for index in picture.class_id[~picture.ignored].tolist()}
    names = [name for index, name in enumerate(training.class_names) if index in used]
    if not names:
        raise fault(where, "", "has no boxes to train on")
    if held_out:
        seen = {held_out.class_names[i] for picture in held_out.pictures for i in picture.class_id}
        if unknown := sorted(seen.difference(names)):
            if seen.isdisjoint(names):
                message = f"shares no class with the validation labels ({', '.join(unknown)})"
                raise fault(where, "", message)
            notes.append(f"classes seen only in validation are not scored: {', '.join(unknown)}")
        held_out = held_out.with_classes(names).with_keypoints(training.keypoint_names)
    problems = (*training.problems, *(Problem(where, "", note) for note in notes))
    return replace(training, pictures=kept, problems=problems).with_classes(names), held_out


def read_held_out(path: PathLike, prefer: str = TEST, *, skip_faulty: bool = False) -> Dataset:
    """The split to score on: `prefer`, else the other held-out one, else all that there is."""
    source = _Source(Path(path), skip_faulty)
    name = next(name for name in (prefer, TEST, VALIDATION, TRAIN) if name in source.parts)
    dataset = source.read(name)
    if len(source.parts) == 1:
        return dataset
    note = Problem(source.path, "", f"only the {name} split is scored")
    return replace(dataset, problems=(note, *dataset.problems))


def read_backgrounds(folder: PathLike, *, skip_faulty: bool = False) -> Dataset:
    """Every picture under a folder, as a picture with nothing to find in it."""
    paths = pictures_under(Path(folder).resolve())
    if not paths:
        raise fault(Path(folder), "", "is not a folder of pictures")
    entries = [Entry(path.name, path) for path in paths]
    return check(Draft("backgrounds", entries), paths, skip_faulty)


class _Source:
    """The drafts under a path, as one draft for each split, training first."""

    def __init__(self, path: Path, skip_faulty: bool) -> None:
        self.path = path
        self._skip_faulty = skip_faulty
        self._locator = Locator()
        drafts, notes = read_drafts(path)
        groups: dict[str | None, list[Draft]] = {}
        named = {entry.split for draft in drafts for entry in draft.entries}
        # Beside a training split and a held-out one, other labels may well hold both.
        strict = TRAIN in named and not named.isdisjoint((VALIDATION, TEST))
        for draft in drafts:
            entries: dict[str | None, list[Entry]] = {}
            for entry in draft.entries:
                entries.setdefault(entry.split or (None if strict else TRAIN), []).append(entry)
            for split, own in entries.items():
                groups.setdefault(split, []).append(replace(draft, entries=own))
        for name, count in _pictures_by_format(groups.pop(None, [])).items():
            message = f"{name} labels of {count:,} pictures belong to no split and are not read"
            notes.append(Problem(path, "", message))
        if not groups:
            raise fault(path, "", "names no pictures")
        self.parts = {name: self._join(groups[name], notes) for name in SPLITS if name in groups}

    def _join(self, drafts: list[Draft], notes: list[Problem]) -> Draft:
        """Several formats are most often copies of each other, so the fullest one is read."""
        (chosen, _), *others = _pictures_by_format(drafts).most_common()
        drafts = [draft for draft in drafts if draft.format == chosen]
        unread = [
            Problem(self.path, "", f"read as {chosen}; the {name} labels there are not read")
            for name, _ in others
        ]
        return Draft(
            chosen,
            [entry for draft in drafts for entry in draft.entries],
            [name for draft in drafts for name in draft.class_names],
            [name for draft in drafts for name in draft.keypoint_names],
            [*notes, *unread, *(note for draft in drafts for note in draft.notes)],
        )

    def paths(self, split: str) -> list[Path]:
        return list(filter(None, self._locator.locate(self.parts[split].entries)))

    def read(self, split: str) -> Dataset:
        draft = self.parts[split]
        return check(draft, self._locator.locate(draft.entries), self._skip_faulty)


def _pictures_by_format(drafts: list[Draft]) -> Counter[str]:
    return Counter(draft.format for draft in drafts for _ in draft.entries)
