"""The XML of dlib's imglab tool; a box's parts are its keypoints."""

from pathlib import Path
from xml.etree.ElementTree import Element

from keeneye.labels.draft import ANY_CLASS, UNNAMED_CLASS, Box, Draft, Entry, corners
from keeneye.labels.parsing import fault, is_set, number, places, recorded_size


def read(root: Element, markup: str, file: Path) -> Draft:
    images = root.findall("images/image")
    spots = iter(places(markup, r"<box\b", len(root.findall("images/image/box")), "box"))
    entries = []
    for image, place in zip(images, places(markup, r"<image\s", len(images), "image"), strict=True):
        name = image.get("file")
        if not name:
            raise fault(file, place, "the image has no file")
        boxes = [_box(node, file, next(spots)) for node in image.findall("box")]
        size = recorded_size(image.get("width"), image.get("height"), file, place)
        entries.append(Entry(name, file, place, boxes, size))
    return Draft("dlib imglab", entries)


def _box(node: Element, file: Path, place: str) -> Box:
    def value(element: Element, key: str) -> float:
        return number(element.get(key), file, place, key)

    ignored = is_set(node.get("ignore")) or is_set(node.get("difficult"))
    return Box(
        (node.findtext("label") or "").strip() or (ANY_CLASS if ignored else UNNAMED_CLASS),
        corners(*(value(node, key) for key in ("left", "top", "width", "height"))),
        place,
        ignored,
        {
            part.get("name", ""): (value(part, "x"), value(part, "y"))
            for part in node.findall("part")
        },
    )
