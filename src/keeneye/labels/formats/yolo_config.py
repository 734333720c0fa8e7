"""What goes with YOLO labels: Ultralytics' YAML, Darknet's obj.data, and lists of class names."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from keeneye.labels.dataset import Problem
from keeneye.labels.draft import MAX_KEYPOINTS, NotLabelsError
from keeneye.labels.locating import portable
from keeneye.labels.parsing import content_lines, fault, read_text, read_yaml
from keeneye.labels.splits import SPLITS, TRAIN, split_named

_NAME_LISTS = "classes.txt", "*.names", "_darknet.labels", "labels.txt"


@dataclass
class Config:
    file: Path
    class_names: dict[int, str] = field(default_factory=dict)
    splits: dict[str, list[Path]] = field(default_factory=dict)
    """Folders of pictures, or files that list them. Empty if the training ones are not found."""
    keypoint_names: list[str] = field(default_factory=list)
    keypoint_values: int = 3
    notes: list[Problem] = field(default_factory=list)


def is_name_list(file: Path) -> bool:
    return any(Path(file.name.lower()).match(pattern) for pattern in _NAME_LISTS)


def read(file: Path) -> Config:
    if is_name_list(file):
        return Config(file, dict(enumerate(_names_in(file))))
    if file.suffix.lower() == ".data":
        pairs = (line.partition("=") for _, line in content_lines(read_text(file)))
        settings = {key.strip(): value.strip() for key, _, value in pairs}
    else:
        settings = read_yaml(file)
    if not isinstance(settings, dict) or not (
        "names" in settings or {"nc", "train"} <= set(settings)
    ):
        raise NotLabelsError(f"{file}: has no `names`, so does not describe YOLO labels")
    config = Config(file, _class_names(settings.get("names"), file))
    _read_keypoints(settings, config)
    _read_splits(settings, config)
    return config


def nearest(folder: Path) -> Config:
    """The class names that apply to a folder of labels: its own, or those a little above it."""
    for parent in (folder.resolve(), *list(folder.resolve().parents)[:3]):
        if configs := sorted(_configs_in(parent), key=_standing, reverse=True):
            best = configs[0]
            for other in configs[1:]:
                if _standing(other) == _standing(best) and other.class_names != best.class_names:
                    message = f"its classes could be those of {best.file} or of {other.file}"
                    raise fault(folder, "", f"{message}; name that file instead of the folder")
            return best
    return Config(folder)


def _configs_in(folder: Path) -> Iterator[Config]:
    for file in sorted(folder.glob("[!.]*.y*ml")):
        if file.is_file() and mentions_names(file):
            with suppress(NotLabelsError):
                yield read(file)
    patterns = (f"[!.]{each}" if each[0] == "*" else each for each in _NAME_LISTS)
    yield from map(read, next(filter(None, (sorted(folder.glob(each)) for each in patterns)), ()))


def _standing(config: Config) -> tuple[bool, ...]:
    """Reasons to trust a file over others beside it, such as a stock coco.yaml; strongest first."""
    return (
        bool(config.splits),
        config.file.stem in ("data", "dataset"),
        config.file.name == "classes.txt",
        not is_name_list(config.file),
    )


def mentions_names(file: Path) -> bool:
    """Spares other programs' YAML from being parsed, and from stopping the search if it is odd."""
    with file.open("rb") as stream:
        return bool(re.search(rb"\bnames\b", stream.read(2**20).replace(b"\0", b"")))


def _names_in(file: Path) -> list[str]:
    lines = [line.strip() for line in read_text(file).strip().splitlines()]
    return [line for line in lines if line]


def _class_names(names: Any, file: Path) -> dict[int, str]:
    if not names:
        return {}
    if isinstance(names, str):
        listed = _find(file.parent, "", names)
        if listed is None:
            raise fault(file, "", f"the list of class names, {names}, is missing")
        names = _names_in(listed)
    pairs = list(names.items() if isinstance(names, dict) else enumerate(names))
    if not all(
        str(key).isdecimal() and len(str(key)) < 9 and isinstance(name, str) for key, name in pairs
    ):
        raise fault(file, "", "names must be a list of class names, or map numbers to them")
    return dict(sorted((int(key), name.strip() or str(key)) for key, name in pairs))


def _read_keypoints(settings: dict[str, Any], config: Config) -> None:
    match settings.get("kpt_shape"):
        case None:
            return
        case [str(count), "2" | "3" as step] if count in map(str, range(1, MAX_KEYPOINTS + 1)):
            config.keypoint_values = int(step)
            config.keypoint_names = [str(index) for index in range(int(count))]
        case _:
            raise fault(
                config.file, "", f"kpt_shape must be [1 to {MAX_KEYPOINTS} keypoints, 2 or 3]"
            )
    names = settings.get("kpt_names")
    names = next(iter(names.values()), None) if isinstance(names, dict) else names
    if (
        isinstance(names, list)
        and all(isinstance(name, str) for name in names)
        and len(set(names)) == len(names) == len(config.keypoint_names)
    ):
        config.keypoint_names = names


def _read_splits(settings: dict[str, Any], config: Config) -> None:
    base = settings.get("path")
    written = {split_named([key]): value for key, value in settings.items() if key.isalpha()}
    for split in SPLITS:
        values = written.get(split) or []
        for value in values if isinstance(values, list) else [values]:
            if not isinstance(value, str):
                raise fault(config.file, "", f"{split} must be a path or a list of paths")
            if value in ("null", "~", "None"):
                continue
            found = _find(config.file.parent, base if isinstance(base, str) else "", value)
            if found is None and split == TRAIN:
                config.splits = {}
                return
            if found is None:
                config.notes.append(
                    Problem(config.file, "", f"the {split} split, {value}, is missing")
                )
            elif found not in config.splits.get(TRAIN, ()):
                config.splits.setdefault(split, []).append(found)
    if TRAIN not in config.splits:
        config.splits = {}


def _find(home: Path, base: str, written: str) -> Path | None:
    return next(
        (path.resolve() for path in _candidates(home, base, written) if path.exists()), None
    )


def _candidates(home: Path, base: str, written: str) -> Iterator[Path]:
    """Ever shorter ends of the path under `home`, since it is often that of another machine."""
    whole = Path(portable(base), portable(written))
    if (
        any(len(part.encode(errors="replace")) > 255 for part in whole.parts)
        or len(whole.parts) > 50
    ):
        return
    parts = [part for part in whole.parts if part not in ("/", "..")]
    split = split_named(Path(portable(written)).parts[-2:])
    # An end that has lost the split's name could be another split's folder.
    ends = [parts[i:] for i in range(len(parts)) if split in (None, split_named(parts[i:][-2:]))]
    yield from (home.joinpath(*end) for end in ends)
    yield home / whole
    yield from (home.resolve().parent.joinpath(*end) for end in ends if len(end) > 1)
