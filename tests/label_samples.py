"""One small scene, and the means to save it in every label format."""

import json

import numpy as np
from PIL import Image

from keeneye import Detections
from keeneye.labels import LabelledPicture

SCENE = {
    "a.jpg": [("cat", [10, 20, 50, 60]), ("dog", [60, 8, 90, 40])],
    "b.jpg": [("dog", [0, 0, 25, 80])],
    "c.jpg": [],
}


def pictures(folder, names=SCENE, size=(100, 80), **options):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", size, "gray").save(folder / name, **options)


def write(path, content, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str) else json.dumps(content, indent=1)
    path.write_bytes(text.encode(encoding))
    return path


def contents(dataset):
    """In the shape of SCENE."""
    return {
        picture.path.name: [
            (dataset.class_names[index], box)
            for index, box in zip(
                picture.class_id, picture.xyxy.astype(float).round(2).tolist(), strict=True
            )
        ]
        for picture in dataset.pictures
    }


def coco(scene=SCENE, prefix=""):
    ids = {"cat": 7, "dog": 3}
    return {
        "images": [
            {"id": index, "file_name": prefix + name, "width": 100, "height": 80}
            for index, name in enumerate(scene)
        ],
        "annotations": [
            {"image_id": index, "category_id": ids[label], "bbox": [x1, y1, x2 - x1, y2 - y1]}
            for index, boxes in enumerate(scene.values())
            for label, (x1, y1, x2, y2) in boxes
        ],
        "categories": [{"id": number, "name": name} for name, number in ids.items()],
    }


def csv_text(scene=SCENE):
    rows = ["filename,width,height,class,xmin,ymin,xmax,ymax"]
    for name, boxes in scene.items():
        rows += [f"{name},100,80,{label},{','.join(map(str, box))}" for label, box in boxes]
        rows += [f"{name},100,80,,,,,"] * (not boxes)
    return "\n".join(rows) + "\n"


def save_voc(folder, scene=SCENE):
    for name, boxes in scene.items():
        objects = "".join(
            f"<object><name>{label}</name><bndbox><xmin>{x1}</xmin><ymin>{y1}</ymin>"
            f"<xmax>{x2}</xmax><ymax>{y2}</ymax></bndbox></object>\n"
            for label, (x1, y1, x2, y2) in boxes
        )
        write(
            folder / name.replace(".jpg", ".xml"),
            f"<annotation><filename>{name}</filename><path>C:\\Users\\x\\{name}</path>\n"
            f"<size><width>100</width><height>80</height></size>\n{objects}</annotation>",
        )


def save_yolo(folder, scene=SCENE):
    for name, boxes in scene.items():
        rows = (
            f"{int(label == 'dog')} {(x1 + x2) / 200} {(y1 + y2) / 160} "
            f"{(x2 - x1) / 100} {(y2 - y1) / 80}\n"
            for label, (x1, y1, x2, y2) in boxes
        )
        write(folder / name.replace(".jpg", ".txt"), "".join(rows))


def detections(boxes, confidence, class_id=None, landmarks=None, names=("cat", "dog")):
    count = len(confidence)
    return Detections(
        np.array(boxes, np.float32).reshape(count, 4),
        np.array(confidence, np.float32),
        np.zeros(count, np.int64) if class_id is None else np.array(class_id, np.int64),
        np.array(np.empty((count, 0, 2)) if landmarks is None else landmarks, np.float32),
        names,
    )


def labelled(boxes, class_id=None, ignored=None, keypoints=None, path=None):
    count = len(boxes)
    return LabelledPicture(
        path,
        100,
        80,
        np.array(boxes, np.float32).reshape(count, 4),
        np.zeros(count, np.int64) if class_id is None else np.array(class_id, np.int64),
        np.zeros(count, bool) if ignored is None else np.array(ignored, bool),
        np.array(np.empty((count, 0, 2)) if keypoints is None else keypoints, np.float32),
    )
