"""What a user of scikit-image and scikit-learn would write in place of learn and recognize.

python benchmarks/recognition_peer.py learn FOLDER MODEL
python benchmarks/recognition_peer.py recognize MODEL INPUT
"""

import pickle
import sys
from pathlib import Path

import numpy as np
from PIL import Image
from skimage.filters import threshold_otsu
from skimage.measure import label, regionprops


def features(image: Image.Image) -> list[float]:
    grey = np.asarray(image.convert("L"))
    mask = grey > threshold_otsu(grey)
    if mask[[0, 0, -1, -1], [0, -1, 0, -1]].sum() > 2:
        mask = ~mask
    blob = max(regionprops(label(mask)), key=lambda region: region.area)
    hu = np.log(np.abs(blob.moments_hu) + 1e-12)
    roundness = np.log(blob.area / blob.perimeter**2)
    return [*hu, roundness, blob.eccentricity, blob.solidity, np.log(2 - blob.euler_number)]


def fit(vectors: list[list[float]], labels: list[str]):
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.model_selection import cross_val_score
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    models = [
        make_pipeline(StandardScaler(), KNeighborsClassifier(1)),
        make_pipeline(LinearDiscriminantAnalysis(), KNeighborsClassifier(1)),
        LinearDiscriminantAnalysis(),
    ]
    best = max(models, key=lambda model: cross_val_score(model, vectors, labels).mean())
    return best.fit(vectors, labels)


if __name__ == "__main__":
    job, first, second = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
    if job == "learn":
        paths = sorted(first.glob("*/*"))
        model = fit([features(Image.open(p)) for p in paths], [p.parent.name for p in paths])
        second.write_bytes(pickle.dumps(model))
    else:
        paths = sorted(second.glob("*/*")) if second.is_dir() else [second]
        model = pickle.loads(first.read_bytes())
        print(*model.predict([features(Image.open(path)) for path in paths]), sep="\n")
