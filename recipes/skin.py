"""Trains what keeneye.color and `face-skin` ship. docs/skin.md describes the data and the result.

    python recipes/skin.py --data DATA

The shipped files are the outputs of one such run. Only the training side of the split in
skin_data.py is read. `face-skin` is trained on the maps of the installed skin model, so the outputs
go straight into the package. `adaptive` takes its faces from the installed face model, so its
weights shift a little with that.
"""

import argparse
from pathlib import Path

import numpy as np
import skin_data

import keeneye
from keeneye.archive import save_archive
from keeneye.color import adaptive, rgb_to_ycbcr, skin_probability
from keeneye.color.learning import best_cut, fit
from keeneye.color.model import SHIPPED, SkinModel, rg_bins
from keeneye.color.network import Network
from keeneye.color.pictures import is_grey
from keeneye.color.skin import FIXED_METHODS
from keeneye.detection import skin_finder
from keeneye.detection.boxes import iou
from keeneye.media.pictures import open_picture

SKIN_SHARE = 0.2
# How much of the skin, and of the rest, each source gives.
MIX = {"pratheepan": (3, 3), "uci": (1, 1), "faces": (4, 4)}
CUTS = np.array([0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.6])


def in_colour(pictures):
    for picture in pictures:
        if not is_grey(rgb := open_picture(picture.path).rgb()):
            yield picture, rgb


def face_source(data, rng):
    """Skin from faces, the darkest quarter twice; the rest from backgrounds and around people."""
    faces, scenery, clothes = {"wider": [], "fairface": []}, [], []
    for name, step in (("wider", 2), ("fairface", 1)):
        for picture, rgb in in_colour(skin_data.faces(data, name, held_out=False)[::step]):
            points = skin_data.frontal(picture, 24)[1][:3]
            faces[name] += [skin_data.face_skin(rgb, three, rng, 40) for three in points]
            if name == "wider":
                x, y = rng.random((2, 400)) * [[picture.width], [picture.height]]
                x1, y1, x2, y2 = picture.xyxy.T[:, :, None]
                head = ((x > x1) & (x < x2) & (y > y1) & (y < 1.3 * y2 - 0.3 * y1)).any(axis=0)
                near = adaptive.near_people(picture.xyxy, x, y)
                colours = rgb[y.astype(int), x.astype(int)]
                scenery.append(colours[~near])
                clothes.append(colours[near & ~head])
    backgrounds = skin_data.backgrounds(data, held_out=False)
    wider, fair = map(np.array, faces.values())
    light = np.median(fair.mean(axis=2), axis=1)
    skin = [wider, wider, fair, fair[light < np.percentile(light, 25)]]
    rest = map(np.concatenate, (scenery, scenery, backgrounds, clothes))
    return [
        np.concatenate([rng.choice(part.reshape(-1, 3), 100_000) for part in parts])
        for parts in (skin, rest)
    ]


def mixed(sources, names, count, rng):
    sides = []
    for side, share in enumerate((SKIN_SHARE, 1 - SKIN_SHARE)):
        each = count * share / sum(MIX[name][side] for name in names)
        parts = [rng.choice(sources[name][side], int(each * MIX[name][side])) for name in names]
        sides.append(np.concatenate(parts))
    return np.concatenate(sides), np.arange(sum(map(len, sides))) < len(sides[0])


def train_fixed(data, rng):
    """The thresholds are those that do best on sources that a model has not seen."""
    photos = skin_data.pratheepan(data, held_out=False)
    colours, skin = skin_data.uci(data, held_out=False)
    sources = {
        "pratheepan": [np.concatenate([rgb[m == side] for rgb, m in photos]) for side in (1, 0)],
        "uci": [colours[skin], colours[~skin]],
        "faces": face_source(data, rng),
    }
    cuts, scores = np.log(CUTS / (1 - CUTS)), []
    for judge in ("pratheepan", "faces"):  # What UCI calls non-skin is not from whole photos.
        model = fit(*mixed(sources, [n for n in sources if n != judge], 300_000, rng), steps=8000)
        colours, skin = mixed(sources, [judge], 100_000, rng)
        logits = model.histogram.take(rg_bins(colours)), model.network.logits(rgb_to_ycbcr(colours))
        taken = np.array(logits)[:, None] > cuts[:, None]
        scores.append(2 * (taken & skin).sum(axis=2) / (taken.sum(axis=2) + skin.sum()))
        print(f"F1 on {judge}, of the histogram and the network\n{scores[-1].round(3)}")
    chosen = np.mean(scores, axis=0).argmax(axis=1)
    print("thresholds", CUTS[chosen], "of", CUTS)
    model = fit(*mixed(sources, list(sources), 600_000, rng), steps=16_000)
    histogram = (model.histogram - cuts[chosen[0]]).astype(np.float16)
    SkinModel(histogram, model.network.cut_at(cuts[chosen[1]])).save(SHIPPED / "skin.npz")


def train_adaptive(data, rng):
    """Each photo as it is, and three times dimmed and tinted."""
    clues, skin = [], []
    for rgb, mask in skin_data.pratheepan(data, held_out=False):
        boxes = keeneye.detect(rgb).xyxy
        for gains in [1, *np.exp(rng.normal(0, 0.18, (3, 3)) + rng.uniform(-0.7, 0, (3, 1)))]:
            lit = (rgb * np.float32(gains)).clip(0, 255).astype(np.uint8)
            rows = rng.integers(mask.size, size=mask.size // 150)
            faces = adaptive.usable_faces(lit, boxes)
            clues.append(adaptive.clues(lit.reshape(-1, 3)[rows], lit, faces))
            skin.append(mask.ravel()[rows])
    clues, skin = np.concatenate(clues), np.concatenate(skin)
    network = Network.train(clues, skin, 4, batch_size=256, max_iter=6)
    arrays = network.cut_at(best_cut(network.logits(clues), skin)).to_arrays("adaptive")
    save_archive(SHIPPED / "adaptive.npz", "network", {}, arrays)


def labelled(picture, boxes, clues):
    """The clues of the boxes that are clearly a face or clearly none, and which they are."""
    overlap = iou(boxes, picture.xyxy)
    face = overlap[:, ~picture.ignored].max(axis=1, initial=0) > 0.5
    clear = face | (overlap.max(axis=1, initial=0) < 0.4)
    return clues[clear], face[clear]


def train_judges(data, _rng):
    """One pair of networks serves every skin method, so the methods take turns."""
    wider = skin_data.faces(data, "wider", held_out=False)
    pictures = [one for one in wider if len(skin_data.frontal(one, 32)[0])]

    def maps(pictures):
        for index, (picture, rgb) in enumerate(in_colour(pictures)):
            method = ("network", *FIXED_METHODS)[index % 6]
            yield picture, rgb, skin_probability(rgb, method)

    def trained(samples, units):
        clues, face = map(np.concatenate, zip(*samples, strict=True))
        print(f"{face.sum()} faces among {len(face)} regions")
        return Network.train(clues, face, units, batch_size=256, max_iter=12)

    shape = trained(
        [
            labelled(picture, *found)
            for picture, _, skin in maps(pictures[::2])
            for found in skin_finder.regions(skin, 30)
        ],
        16,
    )
    samples = []
    for picture, rgb, skin in maps(pictures):
        promising = skin_finder.promising_regions(skin, 30, shape)
        boxes, _, clues = skin_finder.look_closer(rgb, *promising)
        samples.append(labelled(picture, boxes, clues))
    arrays = shape.to_arrays("shape") | trained(samples, 24).to_arrays("triangle")
    save_archive(SHIPPED / "face-skin.npz", "network", {}, arrays)


def main():
    stages = {"fixed": train_fixed, "adaptive": train_adaptive, "face-skin": train_judges}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--data", type=Path, required=True, help="see skin_data.py")
    parser.add_argument("--stages", nargs="+", choices=stages, default=list(stages))
    arguments = parser.parse_args()
    for name in arguments.stages:
        stages[name](arguments.data, np.random.default_rng(0))


if __name__ == "__main__":
    main()
