import io

import numpy as np
import pytest

from keeneye.classify import GaussianClassifier, MinimumDistanceClassifier
from keeneye.errors import SettingError
from keeneye.neural import HopfieldMemory, KohonenMap
from keeneye.plots.decisions import confusion_matrix, decision_regions
from keeneye.plots.memories import hopfield_recall, u_matrix

POINTS, LABELS = [[0, 0], [2, 4]], ["$\\broken{$", "_under"]


def test_regions_meet_at_the_exact_boundary_and_labels_stay_text():
    model = MinimumDistanceClassifier().fit(POINTS, LABELS)
    figure = decision_regions(model, POINTS, LABELS, boundary=True)
    (axes,) = figure.axes
    image = axes.images[0].get_array()
    x, y = np.meshgrid(
        *(np.linspace(*limits, 300) for limits in (axes.get_xlim(), axes.get_ylim()))
    )
    assert ((image == image[0, 0]).all(2) == (x + 2 * y < 5)).mean() > 0.995
    np.testing.assert_allclose(np.vstack(axes.collections[-1].get_segments()) @ (1, 2), 5)
    assert [text.get_text() for text in axes.get_legend().get_texts()] == LABELS
    figure.savefig(io.BytesIO(), dpi=20)
    with pytest.raises(SettingError, match="no exact boundary"):
        decision_regions(GaussianClassifier().fit(POINTS, LABELS), POINTS, boundary=True)


def test_confusions_are_counted_with_the_truth_in_rows():
    (axes,) = confusion_matrix(list("aaab"), list("abbc")).axes
    cells = {text.get_position(): text.get_text() for text in axes.texts}
    assert cells == {(0, 0): "1", (1, 0): "2", (2, 1): "1"}
    assert axes.get_title() == "1 of 4 right"


def test_the_u_matrix_names_each_winning_unit():
    model = KohonenMap((2, 3)).fit(POINTS)
    axes = u_matrix(model, POINTS, ["a", "b"]).axes[0]
    assert (axes.images[0].get_array() == model.u_matrix()).all()
    places = {text.get_text(): text.get_position()[::-1] for text in axes.texts}
    assert (model.transform(POINTS) == [places["a"], places["b"]]).all()


def test_recall_ends_on_the_stored_picture():
    stored = np.eye(3, 4)
    figure = hopfield_recall(HopfieldMemory().fit(stored.reshape(1, -1)), stored * [0, 1, 1, 1])
    assert (figure.axes[-1].images[0].get_array() == stored).all()
    assert figure.get_suptitle() == "Recalls pattern 0"
