"""CSV: one row a box, as scripts, labelling tools and spreadsheets save it."""

import re
from itertools import islice
from pathlib import Path

from keeneye.labels.draft import (
    UNNAMED_CLASS,
    Box,
    Draft,
    Entry,
    NotLabelsError,
    centred,
    corners,
    enclosing,
    look_like_fractions,
)
from keeneye.labels.folders import is_picture
from keeneye.labels.parsing import (
    HEADER_WITHIN,
    Row,
    cell_text,
    csv_rows,
    fault,
    is_set,
    number,
    read_text,
    recorded_size,
)
from keeneye.labels.splits import split_named

# The spellings of each column, likeliest first, without case, spaces, punctuation or units.
_SPELLINGS = {
    "picture": "filename imagepath filepath imagefilename imagefile imagename imgpath imgname "
    "fname file image img picture photo path imageid frame source name id",
    "class": "classname labelname categoryname class label category objectclass classlabel "
    "objectname objecttype species tag object type classes labels name classid labelid categoryid",
    "left": "xmin x1 left minx x0 xtl topleftx startx xstart",
    "top": "ymin y1 top miny y0 ytl toplefty starty ystart",
    "right": "xmax x2 right maxx xbr bottomrightx endx xend x1",
    "bottom": "ymax y2 bottom maxy ybr bottomrighty endy yend y1",
    "centre x": "xcenter centerx xcentre centrex cx xc",
    "centre y": "ycenter centery ycentre centrey cy yc",
    "x3": "x3",
    "y3": "y3",
    "x4": "x4",
    "y4": "y4",
    "x": "x",
    "y": "y",
    "box width": "boxwidth boxw bboxwidth bboxw w",
    "box height": "boxheight boxh bboxheight bboxh h",
    "picture width": "imagewidth imgwidth imagew imgw",
    "picture height": "imageheight imgheight imageh imgh",
    "width": "width",
    "height": "height",
    "ignored": "iscrowd ignore ignored difficult isgroupof",
    "split": "split set subset",
}
_LAYOUTS = (
    ("left", "top", "right", "bottom", "x3", "y3", "x4", "y4"),  # four corners of an outline
    ("left", "top", "right", "bottom"),
    ("x", "y", "right", "bottom"),
    ("centre x", "centre y", "box width", "box height"),
    ("left", "top", "box width", "box height"),
    ("x", "y", "box width", "box height"),
)
# What tools save without a header, by the kinds of the cells: picture, number or text.
_RETINANET = "picture", "left", "top", "right", "bottom", "class"
_MAKESENSE = (
    "class",
    "left",
    "top",
    "box width",
    "box height",
    "picture",
    "picture width",
    "picture height",
)
_WITHOUT_HEADER = {"pnnnnt": _RETINANET, "tnnnnpnn": _MAKESENSE}

Columns = dict[str, int]


def read(file: Path) -> Draft:
    text = read_text(file)
    delimiter, skipped, columns, header = _find_header(text, file)
    layout = _layout(columns)
    entries: dict[tuple[object, ...], Entry] = {}
    rows = [
        row for row in islice(csv_rows(text, delimiter, file), skipped, None) if row[1] != header
    ]
    if "class" not in columns:
        _refuse_hidden_classes(rows, header, columns, file)
    for place, cells in rows:
        if len(cells) > (len(header) or len(columns)):
            message = f"has more cells than the header; quote any that hold {delimiter!r}"
            raise fault(file, place, message)
        row = {role: cell_text(cells[i]) if i < len(cells) else "" for role, i in columns.items()}
        if not row["picture"]:
            raise fault(file, place, "names no picture")
        size = recorded_size(row.get("picture width"), row.get("picture height"), file, place)
        split = split_named([row["split"]]) if row.get("split") else None
        key = row["picture"], size, split
        if key not in entries:
            entries[key] = Entry(row["picture"], file, place, size=size, split=split)
        if any(row[role] for role in layout):
            entries[key].boxes.append(_box(row, layout, file, place))
        elif row.get("class", "").lower() not in ("", "background", "none", "negative"):
            raise fault(file, place, f"names the class {row['class']!r} but has no box")

    if look_like_fractions(box for entry in entries.values() for box in entry.boxes):
        if layout[0] == "x" and "right" not in layout:
            raise fault(
                file, "", "x and y could be a box's corner or its centre; "
                "name the columns left and top, or x_center and y_center",
            )  # fmt: skip
        for entry in entries.values():
            entry.fractions = True
    return Draft("CSV", list(entries.values()))


def _refuse_hidden_classes(rows: list[Row], header: list[str], known: Columns, file: Path) -> None:
    """A column of differing words may be the classes, under a name that is not known here."""
    for index in sorted(set(range(len(header))).difference(known.values())):
        cells = (cells[index] for _, cells in rows if index < len(cells))
        names = sorted({cell for cell in cells if re.fullmatch(r"[^\W\d][\w '-]*", cell)})
        if len(names) > 1:
            raise fault(
                file, "", f"column {header[index]!r} ({names[0]}, {names[1]}, ...) may hold the "
                "classes; if so name it class, and if not delete it",
            )  # fmt: skip


def _box(row: dict[str, str], layout: tuple[str, ...], file: Path, place: str) -> Box:
    a, b, c, d, *more = values = [number(row[role], file, place, role) for role in layout]
    if more:
        xyxy = enclosing(values[0::2], values[1::2])
    elif "right" in layout:
        xyxy = a, b, c, d
    else:
        xyxy = (centred if "centre x" in layout else corners)(a, b, c, d)
    label = row.get("class", UNNAMED_CLASS)
    if not label:
        raise fault(file, place, "the box has no class")
    return Box(label, xyxy, place, is_set(row.get("ignored")))


def _find_header(text: str, file: Path) -> tuple[str, int, Columns, list[str]]:
    """The delimiter, the number of rows before the data, each role's column, and the header."""
    start = text[:65536]
    for delimiter in ",;\t| ":
        only_pictures = True  # so far; without a header, such rows are backgrounds
        for index, (_, cells) in enumerate(islice(csv_rows(start, delimiter, file), HEADER_WITHIN)):
            columns = _columns(cells)
            if "picture" in columns and _layout(columns):
                return delimiter, index + 1, columns, cells
            kinds = "".join(map(_kind, cells))
            if only_pictures and (roles := _WITHOUT_HEADER.get(kinds)):
                return delimiter, 0, {role: column for column, role in enumerate(roles)}, []
            only_pictures &= kinds == "p"
    raise NotLabelsError(
        f"{file}: no header names a picture and a box; "
        "expected columns such as filename, class, xmin, ymin, xmax, ymax"
    )


def _kind(cell: str) -> str:
    return "p" if is_picture(cell) else "n" if re.fullmatch(r"-?[\d.,]+", cell) else "t"


def _columns(header: list[str]) -> Columns:
    free: dict[str, int] = {}
    for index, cell in enumerate(header):
        name = re.sub(r"\([^()]*\)|[\W_](px|pixels)$|[\W_]", "", cell.lower())
        free.setdefault(re.sub(r"^(b?box|roi)(?=[xy]|left|top|right|bottom)", "", name), index)
    columns = {}
    for role, spellings in _SPELLINGS.items():
        names = spellings.split()
        if role in ("left", "top") and f"{names[1][0]}2" not in free:
            names.sort(key=lambda name: name in ("x1", "y1"))  # x0, y0, x1, y1
        if found := next((name for name in names if name in free), None):
            columns[role] = free.pop(found)
    # A bare width is the box's only where nothing else gives the box's extent.
    for side, far in (("width", "right"), ("height", "bottom")):
        if side in columns:
            owner = "picture" if far in columns or f"box {side}" in columns else "box"
            columns.setdefault(f"{owner} {side}", columns.pop(side))
    return columns


def _layout(columns: Columns) -> tuple[str, ...]:
    return next((layout for layout in _LAYOUTS if columns.keys() >= set(layout)), ())
