"""Seeded inputs that nothing was tuned on. Each fills a folder; `scale` is 1 or 10."""

import random
from pathlib import Path

import av
import make_gears
import make_parts
import make_signs
import networkx as nx
import numpy as np
from PIL import Image, ImageDraw
from processes import SAMPLE
from sklearn.datasets import make_classification


def _scene(rng: np.random.Generator, size: tuple[int, int]) -> Image.Image:
    """Enlarged clutter with one to five heads of 50 to 300 px."""
    scene = make_signs.scene(rng)[0].resize(size)
    head = Image.open(SAMPLE).crop((130, 0, 330, 240))
    for _ in range(rng.integers(1, 6)):
        zoom = rng.uniform(0.25, 1.25)
        sides = np.array([200 * zoom, 240 * zoom], int)
        scene.paste(head.resize(sides.tolist()), rng.integers(0, size - sides).tolist())
    return scene


def photos(folder: Path, scale: int) -> None:
    """20 JPEGs of 1024x768."""
    rng = np.random.default_rng(1)
    (folder / "in").mkdir()
    for number in range(20 * scale):
        _scene(rng, (1024, 768)).save(folder / f"in/{number}.jpg", quality=90)


def clip(folder: Path, scale: int) -> None:
    """30 frames of 720p H.264."""
    rng = np.random.default_rng(2)
    with av.open(str(folder / "in.mp4"), "w") as output:
        stream = output.add_stream("libx264", rate=30, options={"preset": "veryfast"})
        stream.cctx.width, stream.cctx.height = 1280, 720
        for _ in range(scale):
            scene = _scene(rng, (1400, 720))
            for x in range(0, 120, 4):
                frame = av.VideoFrame.from_image(scene.crop((x, 0, x + 1280, 720)))
                output.mux(stream.encode(frame))
        output.mux(stream.encode())


def signs(folder: Path, scale: int) -> None:
    """100 labelled pictures of 320x240."""
    make_signs.write(folder / "in", 100 * scale, seed=3)


def gears(folder: Path, scale: int) -> None:
    """3 pictures of 800x400, each with two gears."""
    (folder / "in").mkdir()
    for number in range(3 * scale):
        wheels = [make_gears.Wheel(9 + number + x // 100, x, 200, 150) for x in (200, 600)]
        picture = make_gears.render(wheels, (800, 400), uneven=0.3, noise=2, seed=number)
        picture.save(folder / f"in/{number}.jpg", quality=90)


def parts(folder: Path, scale: int) -> None:
    """30 pictures of parts in five classes."""
    make_parts.make_parts(folder, 6 * scale)


def slips(folder: Path, scale: int) -> None:
    """10 printed slips of 800x400, each with three numbers."""
    rng = np.random.default_rng(4)
    (folder / "in").mkdir()
    for number in range(10 * scale):
        slip = Image.fromarray(rng.normal(215, 5, (400, 800)).astype(np.uint8))
        for top in (40, 160, 280):
            text, size = str(rng.integers(10**3, 10**8)), rng.integers(30, 80)
            ImageDraw.Draw(slip).text((rng.integers(20, 300), top), text, 40, font_size=size)
        slip.save(folder / f"in/{number}.jpg", quality=90)


def table(folder: Path, scale: int) -> None:
    """2,000 rows of 30 features in five classes."""
    rows, labels = make_classification(
        2000 * scale, 30, n_informative=12, n_classes=5, random_state=5
    )
    np.savez(folder / "in.npz", X=rows, y=labels)
    header = ",".join([*(f"feature{column}" for column in range(30)), "label"])
    np.savetxt(folder / "in.csv", np.c_[rows, labels], "%.5g", ",", header=header, comments="")


def patterns(folder: Path, scale: int) -> None:
    """40 patterns of 400 signs, and 200 copies with a tenth of them flipped."""
    rng = np.random.default_rng(10)
    stored = rng.choice([-1.0, 1.0], (40, 400))
    flips = rng.choice([-1, 1], (200 * scale, 400), p=[0.1, 0.9])
    np.savez(folder / "in.npz", stored=stored, probes=rng.choice(stored, 200 * scale) * flips)


def words(folder: Path, scale: int) -> None:
    """500 words of a regular language and others, and a sum of 10,000 symbols."""
    rng = random.Random(6)
    texts = {"".join(rng.choices("01", k=rng.randrange(1, 20))) for _ in range(500 * scale)}
    lines = [f"{int(text, 2) % 7 == 0:d} {text}" for text in sorted(texts)]
    (folder / "words.txt").write_text("\n".join(lines))
    (folder / "sum.txt").write_text("+".join(["(x+x)*x*x"] * 1000 * scale))


def graphs(folder: Path, scale: int) -> None:
    """A dense graph of 1,200 edges, a sparse one of 3,000 with a piece of it, and a small pair."""
    sparse = nx.random_regular_graph(6, 1000 * scale, seed=7)
    made = {
        "dense": nx.gnp_random_graph(round(64 * scale**0.5), 0.6, seed=7),
        "sparse": sparse,
        "piece": sparse.subgraph(list(nx.bfs_tree(sparse, 500))[:20]),
        "first": nx.gnp_random_graph(9, 0.4, seed=8),
        "second": nx.gnm_random_graph(round(9 * scale**0.5), 14 * scale, seed=9),
    }
    for name, graph in made.items():
        nx.write_edgelist(graph, folder / name, data=False)
