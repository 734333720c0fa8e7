"""Telling the format of a file, or of the files in a folder, from their content."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from keeneye.errors import LabelError
from keeneye.labels.dataset import Problem
from keeneye.labels.draft import Draft, Entry, NotLabelsError
from keeneye.labels.folders import is_picture, suffix, walk
from keeneye.labels.formats import (
    coco,
    crops,
    imglab,
    labelme,
    opencv,
    table,
    voc,
    wider,
    yolo,
    yolo_config,
)
from keeneye.labels.parsing import fault, parse_json, read_text, read_xml
from keeneye.labels.splits import split_named

_FORMATS = (
    "COCO, Pascal VOC, YOLO, CSV, dlib imglab, OpenCV .info, LabelMe, WIDER FACE text, "
    "or crops in pos/ beside backgrounds in neg/"
)
_CONFIGS = "yaml", "yml", "data"
_TEXTS = "txt", "info", "dat", "lst"
_TABLES = "csv", "tsv"
_ONE_A_PICTURE = {"xml": voc.FORMAT, "json": labelme.FORMAT}
# A damaged file that starts with one of these was meant as labels, so it is not passed by.
_SIGNS = (
    "<annotation",
    "<dataset",
    '"images"',
    '"annotations"',
    '"categories"',
    '"shapes"',
    '"info"',
)


def read_drafts(path: Path) -> tuple[list[Draft], list[Problem]]:
    """The labels at a path, with splits marked, and notes on what was passed by."""
    try:
        if path.is_dir():
            return _Search(path).run()
        if not path.is_file():
            raise fault(path, "", "no such file or folder")
        return _read_file(path), []
    except OSError as error:
        raise fault(
            Path(error.filename or path), "", f"cannot be read: {error.strerror}"
        ) from error


def _head(file: Path) -> list[str]:
    """The first lines with content, only to recognise the file by."""
    with file.open("rb") as stream:
        data = stream.read(4096)
    lines = map(str.strip, data.decode(json.detect_encoding(data), "replace").splitlines())
    return [line for line in lines if line and (line[0] != "#" or is_picture(line))]


def _read_file(file: Path) -> list[Draft]:
    """A file that the user named."""
    if suffix(file.name) in _CONFIGS or (yolo_config.is_name_list(file) and _is_plain(file)):
        config = yolo_config.read(file)
        return [yolo.read_listed(config)] if config.splits else _Search(file.parent, config).yolo()
    head = _head(file)
    if not head or is_picture(file.name):
        raise fault(file, "", "is a picture, not labels" if head else "is empty")
    if yolo.recognises(head):
        return [yolo.read_files([file], file.parent, yolo_config.nearest(file.parent))]
    try:
        return [_read_whole(file, head)]
    except NotLabelsError:
        if files := voc.files_of_image_set(file):
            return [voc.read(*read_xml(each), each) for each in files]
        if not is_picture(head[0]) or suffix(file.name) in _TABLES:
            raise
    config = yolo_config.nearest(file.parent)
    config.splits, config.notes = {"train": [file]}, []
    return [yolo.read_listed(config)]


def _is_plain(file: Path) -> bool:
    """Whether a file with the name of a list of classes is one: labels.txt may be anything."""
    head = _head(file)
    return not any(is_picture(word) for line in head for word in line.replace(",", " ").split())


def _read_whole(file: Path, head: list[str]) -> Draft:
    """Any file that can be read without the help of others."""
    kind = suffix(file.name)
    if kind == "json" or (head[0][0] in "{[" and kind not in (*_TABLES, *_TEXTS)):
        text = read_text(file)
        document = parse_json(text, file)
        for module in (coco, labelme):
            if module.recognises(document):
                draft: Draft = module.read(document, text, file)
                return draft
        raise NotLabelsError(
            f'{file}: is neither COCO ("images", "annotations") nor LabelMe ("shapes")'
        )
    if kind == "xml" or (head[0][0] == "<" and kind not in (*_TABLES, *_TEXTS)):
        root, markup = read_xml(file)
        if root.tag not in ("annotation", "dataset"):
            raise NotLabelsError(
                f"{file}: is neither Pascal VOC (<annotation>) nor imglab (<dataset>)"
            )
        return (voc.read if root.tag == "annotation" else imglab.read)(root, markup, file)
    if kind in _TABLES:
        return table.read(file)
    if wider.recognises(head):
        return wider.read(file)
    if opencv.recognises(head):
        return opencv.read(file)
    with suppress(NotLabelsError):
        if not any("\ufffd" in line or "\0" in line for line in head):
            return table.read(file)
    raise NotLabelsError(f"{file}: is not labels in a known format ({_FORMATS})")


class _Search:
    """One pass over a folder's files."""

    def __init__(self, root: Path, config: yolo_config.Config | None = None) -> None:
        self._root = root
        self._config = config
        self._files: dict[str, list[Path]] = {}
        for folder, names in walk(root):
            for name in names:
                kind = "picture" if is_picture(name) else suffix(name)
                self._files.setdefault(kind, []).append(folder / name)
        self._passed_by: list[Problem] = []
        self._head: Callable[[Path], list[str]] = cache(_head)

    def run(self) -> tuple[list[Draft], list[Problem]]:
        drafts = self._whole_files() + self._yolo_drafts()
        if not drafts:
            found = crops.read(self._root, self._of(["picture"]))
            if found:
                return [found], []
            labels = yolo.label_folder(self._root.resolve())
            if labels and (drafts := _Search(labels)._yolo_drafts()):
                return drafts, []
            reasons = "".join(f"\n  {problem}" for problem in self._passed_by[:5])
            message = f"holds no labels ({_FORMATS}); name the folder that has labels too{reasons}"
            raise fault(self._root, "", message)
        return drafts, self._passed_by

    def yolo(self) -> list[Draft]:
        if drafts := self._yolo_drafts():
            return drafts
        raise fault(self._root, "", "holds no YOLO label files")

    def _of(self, suffixes: Sequence[str]) -> list[Path]:
        return [file for kind in suffixes for file in self._files.get(kind, ()) if file.is_file()]

    def _whole_files(self) -> list[Draft]:
        found: list[tuple[Path, Draft]] = []
        empty = []
        for file in self._of([*_ONE_A_PICTURE, *_TABLES, *_TEXTS]):
            kind, head = suffix(file.name), self._head(file)
            if not head:
                empty.append(file)
            elif kind not in _TEXTS or not yolo.recognises(head):
                try:
                    found.append((file, _read_whole(file, head)))
                except NotLabelsError as error:
                    if kind in _TABLES:
                        cause = str(error).removeprefix(f"{file}: ")
                        self._passed_by.append(Problem(file, "", f"not read: {cause}"))
                except LabelError:
                    if kind not in _ONE_A_PICTURE or any(sign in "".join(head) for sign in _SIGNS):
                        raise
        formats = {draft.format for _, draft in found}
        for file in empty:
            if (name := _ONE_A_PICTURE.get(suffix(file.name))) in formats:
                found.append((file, Draft(str(name), [Entry(file.stem, file)])))

        image_sets = cache(voc.image_sets)
        for file, draft in found:
            names = file.parent.parts[len(self._root.parts) :]
            if draft.format in _ONE_A_PICTURE.values():
                split = image_sets(file.parent).get(file.stem) or split_named(names)
            else:
                split = split_named([*names, file.stem])
            for entry in draft.entries:
                entry.split = entry.split or split
        return [draft for _, draft in found]

    def _yolo_drafts(self) -> list[Draft]:
        texts = self._of(["txt"])
        rows = [file for file in texts if self._head(file) and yolo.recognises(self._head(file))]
        if not rows:
            return []
        configs = [self._config] if self._config else self._configs()
        if listing := next((config for config in configs if config.splits), None):
            return [yolo.read_listed(listing)]

        nearest = cache(lambda folder: self._config or yolo_config.nearest(folder))
        lists = [file for file in texts if split_named([file.stem]) and self._lists_pictures(file)]
        if any(split_named([file.stem]) == "train" for file in lists):
            config = nearest(rows[0].parent)
            config.splits, config.notes = {}, []
            for file in lists:
                config.splits.setdefault(str(split_named([file.stem])), []).append(file)
            return [yolo.read_listed(config)]

        by_folder: dict[Path, list[Path]] = {}
        pictures = set(map(yolo.picture_key, self._files.get("picture", ())))
        labelled = {file.parent for file in rows}
        for file in texts:
            # A file of a picture's name is its labels, whether it is empty or damaged.
            paired = yolo.picture_key(file) in pictures and file.parent in labelled
            head = self._head(file)
            if paired or (
                yolo.recognises(head) if head else not pictures and file.parent in labelled
            ):
                by_folder.setdefault(file.parent, []).append(file)
        drafts = [
            yolo.read_files(files, self._root, nearest(folder))
            for folder, files in by_folder.items()
        ]
        if bare := len(pictures.difference(map(yolo.picture_key, texts))):
            message = f"{bare:,} pictures have no label file, not even an empty one; left out"
            drafts[0].notes.append(Problem(self._root, "", message))
        return drafts

    def _lists_pictures(self, file: Path) -> bool:
        head = self._head(file)
        return bool(head) and all(map(is_picture, head[:2]))

    def _configs(self) -> list[yolo_config.Config]:
        configs = []
        for file in sorted(self._of(_CONFIGS), key=lambda file: len(file.parts)):
            with suppress(NotLabelsError):
                if yolo_config.mentions_names(file):
                    configs.append(yolo_config.read(file))
        return configs
