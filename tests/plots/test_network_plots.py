import io

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_hex
from networks import XOR, circle
from numpy.testing import assert_allclose

from keeneye.errors import SettingError
from keeneye.neural import BackpropClassifier, BackpropRegressor
from keeneye.plots import networks as plots


def given(weights, bias=0):
    return BackpropRegressor(()).set_weights([np.c_[weights]], [[bias]])


def test_curves_mark_the_stop_and_the_weights_kept():
    labels = np.random.default_rng(0).integers(2, size=100)
    model = BackpropClassifier(early_stopping=True, random_state=0).fit(circle(100)[0], labels)
    lines = {line.get_label(): line for line in plots.loss_curves(model).axes[0].lines}
    assert_allclose(lines["held out"].get_ydata(), model.validation_loss_curve_)
    assert lines["weights kept"].get_xdata()[0] == model.best_epoch_
    assert lines["stopped early"].get_xdata()[0] == model.n_iter_


def test_the_plane_shows_the_output():
    levels = plots.output_plane(given([1, 10]), *XOR).axes[0].collections[0].get_array()
    assert_allclose(levels[[0, 0, -1], [0, -1, 0]], [-1.1, 0.1, 10.9])
    with pytest.raises(SettingError, match="2 features, not 3"):
        plots.output_plane(given([1, 2, 3]), np.eye(3))


def test_the_descent_ends_at_the_true_weights():
    points = circle(20)[0] - 0.5
    model = BackpropRegressor((), scale=False, bias=False, tol=0, max_iter=300, random_state=0)
    path = plots.error_surface(model, points, points @ [1, -1]).axes[0].lines[0].get_xydata()
    assert_allclose(path[-1], [1, -1], atol=0.01)
    with pytest.raises(SettingError, match="lacks the weight"):
        plots.error_surface(model, *XOR, first=(3, 0, 0))


def test_weight_images_keep_rows_and_columns():
    model = given([1, 2, 3, 4, 5, -10])
    sheet = plots.weight_images(model, (2, 3)).axes[0].images[0].get_array()
    assert_allclose(sheet[:2, :3], [[0.1, 0.2, 0.3], [0.4, 0.5, -1]], atol=1e-6)
    with pytest.raises(SettingError, match="6 features"):
        plots.weight_images(model)


def test_connections_are_green_red_or_absent():
    figure = plots.connection_diagram(given([2, 0, -1]))
    lines = figure.axes[0].collections[1]
    assert [to_hex(color) for color in lines.get_colors()] == [plots.POSITIVE, plots.NEGATIVE]
    assert lines.get_linewidths()[0] > lines.get_linewidths()[1]
    figure.savefig(io.BytesIO())


def test_the_live_diagram_follows_training():
    frames, model = [], BackpropClassifier(3, max_iter=4)
    model.fit(*XOR, callback=plots.live_diagram(2, frames.append))
    assert [frame.axes[0].get_title()[:7] for frame in frames] == ["epoch 2", "epoch 4"]
    pyplot.switch_backend("agg")
    model.fit(*XOR, callback=plots.live_diagram(4))
    assert pyplot.gca().get_title().startswith("epoch 4")
    pyplot.close()


def test_the_plane_takes_an_array_for_a_model_of_a_table():
    table = pd.DataFrame({"width": [0, 1], "height": [1, 0]})
    model = BackpropClassifier(2, max_iter=1).fit(table, [0, 1])
    assert plots.output_plane(model, table).axes[0].get_ylabel() == "height"
    with pytest.warns(UserWarning, match="feature names"):
        assert plots.output_plane(model, table.to_numpy()).axes[0].get_ylabel() == ""
