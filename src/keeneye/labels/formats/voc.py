"""Pascal VOC: one XML file a picture, with splits listed under ImageSets."""

from pathlib import Path
from xml.etree.ElementTree import Element

from keeneye.labels.draft import Box, Draft, Entry, enclosing, turned
from keeneye.labels.folders import stem
from keeneye.labels.locating import portable
from keeneye.labels.parsing import (
    content_lines,
    fault,
    is_set,
    number,
    places,
    read_text,
    recorded_size,
)
from keeneye.labels.splits import SPLITS, split_named

FORMAT = "Pascal VOC"


def read(root: Element, markup: str, file: Path) -> Draft:
    objects = root.findall("object")
    boxes = []
    for node, place in zip(
        objects, places(markup, r"<object\b", len(objects), "object"), strict=True
    ):
        if is_set(node.findtext("deleted")):
            continue
        label = (node.findtext("name") or "").strip()
        if not label:
            raise fault(file, place, "the object has no name")
        boxes.append(Box(label, _box(node, file, place), place, is_set(node.findtext("difficult"))))
    size = recorded_size(root.findtext("size/width"), root.findtext("size/height"), file, "")

    # People rename pairs of files without editing them, so the file's own name is trusted first.
    path, name = (portable(root.findtext(tag) or "") for tag in ("path", "filename"))
    usable = [each for each in (path, name) if each and not (each[0] == "/" or ":" in each)]
    own = next((each for each in usable if _is_named_after(file, each)), file.stem)
    other = name if own == file.stem else path
    return Draft(FORMAT, [Entry(own, file, "", boxes, size, other_name=other or name)])


def _is_named_after(file: Path, picture: str) -> bool:
    name = picture.rpartition("/")[2]
    return file.stem in (stem(name), name, "_".join(name.rsplit(".", 1)))


def _box(node: Element, file: Path, place: str) -> tuple[float, float, float, float]:
    box = node.find("bndbox")
    if box is not None:
        tags = "xmin", "ymin", "xmax", "ymax"
        x1, y1, x2, y2 = (number(box.findtext(tag), file, place, tag) for tag in tags)
        angle = node.findtext("attributes/attribute[name='rotation']/value") or 0
        return turned((x1, y1, x2, y2), number(angle, file, place, "rotation"))
    points = node.findall("polygon/pt")  # as the LabelMe web tool saves an outline
    if not points:
        raise fault(file, place, "the object has no bndbox")
    return enclosing(
        *([number(pt.findtext(axis), file, place, axis) for pt in points] for axis in "xy")
    )


def _listed(file: Path) -> list[tuple[str, str]]:
    """The place and name of each picture in an image set; a class's list marks others with -1."""
    rows = []
    for place, line in content_lines(read_text(file)):
        name, _, mark = line.rpartition(" ")
        if mark != "-1":
            name = name.strip() if name and mark in ("0", "1") else line
            rows.append((place, stem(portable(name).rpartition("/")[2].removesuffix(".xml"))))
    return rows


def image_sets(annotations: Path) -> dict[str, str]:
    """The split of each picture, by stem. One that is in several belongs to the most held out."""
    root = annotations.resolve().parent
    lists = [
        (split, file)
        for pattern in ("[Ii]mage[Ss]ets/[Mm]ain/*.txt", "[Ii]mage[Ss]ets/*.txt", "*.txt")
        for file in root.glob(pattern)
        if file.stem.isalpha() and (split := split_named([file.stem]))
    ]
    lists.sort(key=lambda pair: SPLITS.index(pair[0]))
    return {name: split for split, file in lists for _, name in _listed(file)}


def files_of_image_set(file: Path) -> list[Path]:
    """The XML files that a list names; none if no folder of annotations goes with it."""
    for parent in list(file.resolve().parents)[:3]:
        known = {each.stem: each for each in parent.glob("[Aa]nnotations/*.[Xx][Mm][Ll]")}
        rows = _listed(file) if known else []
        if any(name in known for _, name in rows):
            for place, name in rows:
                if name not in known:
                    raise fault(file, place, f"{name}.xml is missing from the annotations")
            return list(dict.fromkeys(known[name] for _, name in rows))
    return []
