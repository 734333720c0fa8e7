"""Each feature's input, and the same job through the library, the command and a baseline."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from wide import inputs


class Feature(NamedTuple):
    make: Callable[[Path, int], None]
    library: str
    """Python, run in the input's folder after `import keeneye`."""
    command: str | None
    """The arguments of `keeneye`."""
    against: str
    baseline: str
    """Python, run in the input's folder."""
    needs: str | None = None
    """An untimed command that prepares the job."""


_EACH = "import glob\nfor path in glob.glob('in/*.jpg'):\n    "
_DECODE = f"from PIL import Image\n{_EACH}Image.open(path).load()"
_OPENCV = "import cv2, face_peers\nfind = face_peers.PEERS[{!r}].load({})\n"
_FACES = _OPENCV + _EACH + "rgb = cv2.imread(path, cv2.IMREAD_COLOR_RGB); found = find(rgb)\n"
_YUNET = _FACES.format("yunet", 0.6)
_BOXES = "    for x, y, right, low in found.xyxy.astype(int).clip(0):\n        "
_FRAMES = _OPENCV.format("yunet", 0.6) + (
    "import av\nsource = av.open('in.mp4')\n{}\nfor frame in source.decode(video=0):\n"
    "    rgb = frame.to_ndarray(format='rgb24'); found = find(rgb)\n"
)
_BLUR = _BOXES + "rgb[y:low, x:right] = cv2.blur(rgb[y:low, x:right], (31, 31))\n"
_SKIN = (
    "import numpy as np\nfrom PIL import Image\nfrom skimage.color import rgb2ycbcr\n"
    f"{_EACH}_, cb, cr = np.moveaxis(rgb2ycbcr(np.asarray(Image.open(path))), 2, 0)\n"
    "    Image.fromarray((76 < cb) & (cb < 126) & (132 < cr) & (cr < 173)).save('mask.png')"
)
_BLOBS = (
    "import numpy as np, measuring_peer\nfrom PIL import Image\n"
    f"{_EACH}measuring_peer.measure(np.asarray(Image.open(path)))"
)
_PEER = (
    "import runpy, sys\nsys.argv[1:] = {}\nrunpy.run_module('recognition_peer', {{}}, '__main__')"
)
_ROWS = "import numpy as np\nX, y = np.load('in.npz').values()\n"
_PATTERNS = "import numpy as np\nstored, probes = np.load('in.npz').values()\n"
_PLANE = _ROWS + (
    "from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis\n"
    "X = X[:, :2]; model = QuadraticDiscriminantAnalysis().fit(X, y)\n"
)
_CSV = "import numpy as np\nrows = np.loadtxt('in.csv', delimiter=',', skiprows=1)\n"
_WORDS = "rows = [line.split() for line in open('words.txt')]\n"
_GRAPHS = "import networkx as nx\nread = nx.read_edgelist\n"


def _detecting(model: str, against: str, baseline: str) -> Feature:
    library = f"list(keeneye.detect_files('in', {model!r}))"
    return Feature(inputs.photos, library, f"detect in --model {model}", against, baseline)


def _skin(method: str, faces: str) -> Feature:
    library = (
        f"from PIL import Image\n{_EACH}rgb = Image.open(path)\n"
        f"    Image.fromarray(keeneye.color.skin_mask(rgb, {method!r}{faces})).save('mask.png')"
    )
    command = f"skin in -o out --method {method}"
    return Feature(inputs.photos, library, command, "scikit-image's box", _SKIN)


def _measuring(teeth: bool) -> Feature:
    library = f"{_EACH}[b.measurements for b in keeneye.shapes.find_blobs(path, teeth={teeth})]"
    command = "measure in" + " --teeth" * teeth
    return Feature(inputs.gears, library, command, "scikit-image's regionprops", _BLOBS)


def _estimator(ours: str, module: str, theirs: str) -> Feature:
    library = f"{_ROWS}keeneye.{ours}.fit(X, y).predict(X)"
    baseline = f"{_ROWS}from sklearn.{module} import *\n{theirs}.fit(X, y).predict(X)"
    return Feature(inputs.table, library, None, theirs.partition("(")[0], baseline)


FEATURES = {
    "detect": _detecting("face", "YuNet", _YUNET),
    "face-fast": _detecting("face-fast", "YuNet at 224 px", _FACES.format("yunet-224", 0.6)),
    "face-classic": _detecting("face-classic", "Haar", _FACES.format("haar", 0.5)),
    "face-skin": _detecting("face-skin", "Haar", _FACES.format("haar", 0.5)),
    "detect-video": Feature(
        inputs.clip,
        "list(keeneye.detect_files('in.mp4'))",
        "detect in.mp4",
        "PyAV, YuNet",
        _FRAMES.format(""),
    ),
    "crop": Feature(
        inputs.photos,
        "keeneye.crop_files('in', 'out')",
        "crop in -o out",
        "YuNet, imwrite",
        _YUNET + _BOXES + "cv2.imwrite('crop.jpg', rgb[y:low, x:right])",
    ),
    "redact": Feature(
        inputs.photos,
        "keeneye.redact_files('in', 'out')",
        "redact in -o out",
        "YuNet upright only, imwrite",
        _YUNET + _BLUR + "    cv2.imwrite('copy.jpg', rgb)",
    ),
    "redact-video": Feature(
        inputs.clip,
        "keeneye.redact_files('in.mp4', 'out.mp4')",
        "redact in.mp4 -o out.mp4",
        "PyAV, YuNet upright only",
        _FRAMES.format(
            "copy = av.open('copy.mp4', 'w')\n"
            "to = copy.add_stream('libx264', 30, {'preset': 'veryfast'}, width=1280, height=720)"
        )
        + _BLUR
        + "    copy.mux(to.encode(av.VideoFrame.from_ndarray(rgb)))\n"
        "copy.mux(to.encode()); copy.close()",
    ),
    "train": Feature(
        inputs.signs,
        "keeneye.train('in', steps=20).save('signs.onnx')",
        "train in -o signs.onnx --steps 20",
        "importing PyTorch, decoding",
        f"import torch\n{_DECODE}",
    ),
    "evaluate": Feature(
        inputs.signs,
        "keeneye.evaluate('in', model='signs.onnx')",
        "evaluate in --model signs.onnx",
        "YuNet, no scoring",
        _YUNET,
        needs="train in -o signs.onnx --steps 100",
    ),
    "skin": _skin("network", ""),
    "skin-adaptive": _skin("adaptive", ", faces=keeneye.detect(rgb)"),
    "measure": _measuring(teeth=False),
    "teeth": _measuring(teeth=True),
    "learn": Feature(
        inputs.parts,
        "keeneye.recognition.learn('known').save('parts.npz')",
        "learn known -o parts.npz",
        "scikit-image, three classifiers",
        _PEER.format(["learn", "known", "peer"]),
    ),
    "recognize": Feature(
        inputs.parts,
        "keeneye.recognition.recognize('known', 'parts.npz')",
        "recognize known --model parts.npz",
        "scikit-image, scikit-learn",
        _PEER.format(["recognize", "peer", "known"]),
        needs="learn known -o parts.npz",
    ),
    "learn-table": Feature(
        inputs.table,
        "keeneye.recognition.learn('in.csv').save('rows.npz')",
        "learn in.csv -o rows.npz",
        "scikit-learn, three classifiers",
        f"{_CSV}import recognition_peer\nrecognition_peer.fit(rows[:, :-1], rows[:, -1])",
    ),
    "read": Feature(
        inputs.slips,
        f"{_EACH}keeneye.recognition.read_digits(path)",
        "read in",
        "importing onnxruntime, decoding",
        f"import onnxruntime\n{_DECODE}",
    ),
    "backpropagation": _estimator(
        "neural.BackpropClassifier(random_state=0)", "neural_network", "MLPClassifier()"
    ),
    "gaussian": _estimator(
        "classify.GaussianClassifier()",
        "discriminant_analysis",
        "QuadraticDiscriminantAnalysis(reg_param=0.01)",
    ),
    "distance": _estimator(
        "classify.MinimumDistanceClassifier()", "neighbors", "KNeighborsClassifier(1)"
    ),
    "kohonen": Feature(
        inputs.table,
        f"{_ROWS}keeneye.neural.KohonenMap(n_steps=5 * len(X)).fit(X)",
        None,
        "MiniSom",
        f"{_ROWS}from minisom import MiniSom\nMiniSom(10, 10, 30).train_random(X, 5 * len(X))",
    ),
    "art": Feature(
        inputs.table,
        f"{_ROWS}keeneye.neural.FuzzyART().fit(X)",
        None,
        "plain NumPy",
        f"{_ROWS}from wide import textbook\ntextbook.fuzzy_art(X)",
    ),
    "hopfield": Feature(
        inputs.patterns,
        f"{_PATTERNS}keeneye.neural.HopfieldMemory().fit(stored).transform(probes)",
        None,
        "plain NumPy",
        f"{_PATTERNS}from wide import textbook\ntextbook.hopfield(stored, probes)",
    ),
    "plots": Feature(
        inputs.table,
        f"{_PLANE}keeneye.plots.decision_regions(model, X, y).savefig('regions.png')\n"
        "keeneye.plots.confusion_matrix(y, model.predict(X)).savefig('matrix.png')",
        None,
        "scikit-learn's displays",
        f"""{_PLANE}from sklearn.inspection import DecisionBoundaryDisplay
from sklearn.metrics import ConfusionMatrixDisplay
regions = DecisionBoundaryDisplay.from_estimator(model, X, response_method='predict')
regions.ax_.scatter(*X.T, c=y); regions.figure_.savefig('regions.png')
ConfusionMatrixDisplay.from_predictions(y, model.predict(X)).figure_.savefig('matrix.png')""",
    ),
    "parse": Feature(
        inputs.words,
        "grammar = keeneye.grammars.Grammar('S -> S+P | P; P -> P*F | F; F -> (S) | x')\n"
        "grammar.parse(open('sum.txt').read()).tree()",
        None,
        "lark's LALR",
        """import lark
rules = 'start: start "+" p | p\\np: p "*" f | f\\nf: "(" start ")" | "x"'
lark.Lark(rules, parser='lalr').parse(open('sum.txt').read())""",
    ),
    "infer": Feature(
        inputs.words,
        _WORDS + "keeneye.grammars.infer(*([w for k, w in rows if k == c] for c in '10'))",
        None,
        "AALpy's RPNI",
        _WORDS + "from aalpy.learning_algs import run_RPNI\n"
        "run_RPNI([(tuple(word), kind == '1') for kind, word in rows], 'dfa')",
    ),
    "subgraph": Feature(
        inputs.graphs,
        _GRAPHS + "assert keeneye.graphs.is_subgraph(read('piece'), read('sparse'))",
        None,
        "rustworkx",
        _GRAPHS + "import rustworkx as rx\n"
        "pair = (rx.networkx_converter(read(name)) for name in ('sparse', 'piece'))\n"
        "assert rx.is_subgraph_isomorphic(*pair, id_order=False)",
    ),
    "clique": Feature(
        inputs.graphs,
        _GRAPHS + "keeneye.graphs.maximum_clique(read('dense'))",
        None,
        "networkx",
        _GRAPHS + "nx.max_weight_clique(read('dense'), None)",
    ),
    "common-subgraph": Feature(
        inputs.graphs,
        _GRAPHS + "keeneye.graphs.largest_common_subgraph(read('first'), read('second'))",
        None,
        "networkx's ISMAGS",
        _GRAPHS + "next(nx.isomorphism.ISMAGS(read('second'), read('first'))"
        ".largest_common_subgraph())",
    ),
}
