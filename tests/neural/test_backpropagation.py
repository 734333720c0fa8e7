"""The arithmetic of backpropagation, against worked values, numerical gradients and PyTorch."""

import copy
from itertools import pairwise

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy.special import expit, logit

from keeneye.neural import BackpropClassifier, BackpropRegressor, descent, online
from keeneye.neural.descent import Descent
from keeneye.neural.network import Network
from keeneye.neural.pruning import saliencies
from keeneye.neural.restraint import Restraint
from keeneye.neural.samples import Samples

COSTS = [
    ("softmax", True),
    ("sigmoid", True),
    ("sigmoid", False),
    ("tanh", False),
    ("identity", False),
]


def problem(activations, cross_entropy, count=7, dtype=np.float64):
    random = np.random.default_rng(0)
    sizes = [4, *[5] * (len(activations) - 1), 3]
    weights = [random.normal(0, 0.7, (b, a + 1)).astype(dtype) for a, b in pairwise(sizes)]
    network = Network(weights, [w != 0 for w in weights], list(activations), cross_entropy)
    inputs = random.normal(size=(count, 4)).astype(dtype)
    targets = np.eye(3, dtype=dtype)[random.integers(3, size=count)]
    return network, Samples(inputs, targets, random.uniform(0.5, 2, count))


def trained(network, data, batch, epochs=1, alpha=0.0, **settings):
    network, settings = (
        network.copy(),
        BackpropRegressor([5] * (len(network.weights) - 1), **settings),
    )
    run = Descent(settings, network, data, np.random.default_rng(0), batch, 1, Restraint(alpha))
    for _ in range(epochs):
        run.epoch(1.0)
    return network


def nudged_costs(network, data, layer, at, nudge):
    for sign in -1, 0, 1:
        moved = network.copy()
        moved.weights[layer][at] += sign * nudge
        yield moved.cost(*data)


def test_one_step_by_hand():
    inputs, hidden_weights = [1.1, 2.4, 3.2, 5.1, 3.9], [-0.33, 0.07, -0.45, 0.13, 0.37]
    output_weights = np.array([0.85, 0.62, -0.10, 0.21])
    hidden = expit(np.dot(inputs, hidden_weights) + 0.679)
    biases = logit([0.61, 0.41, 0.57, 0.53]) - hidden * output_weights
    model = BackpropRegressor(1, activation="sigmoid", output_activation="sigmoid", solver="sgd")
    model.set_params(learning_rate_init=(0.15, 0.2))
    model.set_weights([np.c_[hidden_weights], [output_weights]], [[0.679], biases])

    step = model.step([inputs], [[0.52, 0.25, 0.75, 0.97]])

    for found, expected in [
        (step.activations[0], inputs),
        (step.activations[1], [0.759511]),
        (step.activations[2], [0.61, 0.41, 0.57, 0.53]),
        (step.deltas[1], [-0.021411, -0.038704, 0.044118, 0.109604]),
        (step.deltas[0], [-0.004309]),
        (model.coefs_[1], [0.846748, 0.614121, -0.093298, 0.226649]),
        (step.bias_changes[1], [-0.004282, -0.007741, 0.008824, 0.021921]),
        (model.coefs_[0], [-0.330711, 0.068449, -0.452068, 0.126704, 0.367479]),
        (model.intercepts_[0], [0.678354]),
        (step.weight_changes[0], 0.15 * -0.004309 * np.array(inputs)),
        (step.loss, [(0.09**2 + 0.16**2 + 0.18**2 + 0.44**2) / 2]),
    ]:
        assert_allclose(np.ravel(found), expected, atol=7e-7, rtol=0)
    rounded = hidden * (1 - hidden) * (step.deltas[1][0].round(2) @ output_weights)
    assert rounded == pytest.approx(-0.0041, abs=5e-5)


def test_a_step_adds_momentum_times_the_previous_one():
    model = BackpropClassifier((), solver="sgd", learning_rate_init=0.1, momentum=0.5)
    model.set_weights([[[0.1, -0.2], [0.3, 0.0]]], [[0, 0]], classes=["a", "b"])
    first, second = model.step([[1, 2]], ["a"]), model.step([[3, -1]], ["b"])
    expected = 0.1 * np.outer([3, -1], second.deltas[0]) + 0.5 * first.weight_changes[0]
    assert_allclose(second.weight_changes[0], expected, atol=1e-6)


@pytest.mark.parametrize("hidden", [[], ["sigmoid"], ["relu", "tanh", "identity"]], ids=str)
@pytest.mark.parametrize(("output", "cross_entropy"), COSTS)
def test_a_step_follows_the_numerical_gradient(hidden, output, cross_entropy):
    network, data = problem([*hidden, output], cross_entropy)
    after = trained(network, data, 7, solver="sgd", learning_rate_init=1)
    for layer, before in enumerate(network.weights):
        for at in np.ndindex(before.shape):
            below, _, above = nudged_costs(network, data, layer, at, 1e-6)
            change = after.weights[layer][at] - before[at]
            assert change == pytest.approx((below - above) / 2e-6, abs=1e-7)


@pytest.mark.parametrize("batch", [1, 4, 12], ids=["online", "mini-batch", "full batch"])
@pytest.mark.parametrize("solver", ["adam", "sgd"])
def test_every_mode_matches_pytorch(solver, batch):
    network, data = problem(["tanh", "softmax"], True, 12)
    data = data._replace(weights=np.ones(12))
    ours = trained(
        network, data, batch, 3, 0.01, solver=solver, learning_rate_init=0.02, shuffle=False
    )
    first, last = weights = [torch.tensor(each, requires_grad=True) for each in network.weights]
    options = {"lr": 0.02, "weight_decay": 0.01} | ({"momentum": 0.9} if solver == "sgd" else {})
    optimiser = {"adam": torch.optim.Adam, "sgd": torch.optim.SGD}[solver](weights, **options)
    for rows in np.tile(np.arange(12), 3).reshape(-1, batch):
        hidden = torch.tanh(torch.tensor(data.inputs[rows]) @ first[:, :-1].T + first[:, -1])
        net = hidden @ last[:, :-1].T + last[:, -1]
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(net, torch.tensor(data.targets[rows])).backward()
        optimiser.step()
    for found, expected in zip(ours.weights, weights, strict=True):
        assert_allclose(found, expected.detach(), atol=1e-5)


@pytest.mark.parametrize("solver", ["adam", "sgd"])
@pytest.mark.parametrize("hidden", ["relu", "sigmoid", "tanh"])
@pytest.mark.parametrize(("output", "cross_entropy"), COSTS)
def test_the_compiled_steps_are_the_same(monkeypatch, solver, hidden, output, cross_entropy):
    network, data = problem([hidden, output], cross_entropy, 20, np.float32)
    network.kept[0][1, 2] = network.weights[0][1, 2] = 0
    plain = trained(network, data, 1, alpha=0.01, solver=solver)
    monkeypatch.setattr(descent, "_WORTH_COMPILING", 1)
    compiled = trained(network, data, 1, alpha=0.01, solver=solver)
    for found, expected in zip(compiled.weights, plain.weights, strict=True):
        assert_allclose(found, expected, atol=1e-5)
    assert compiled.weights[0][1, 2] == 0


@pytest.mark.parametrize("solver", ["adam", "sgd"])
def test_idle_weights_never_become_subnormal(solver):
    X = np.c_[np.linspace(-1, 1, 500), np.zeros(500)]
    model = BackpropRegressor(8, solver=solver, batch_size=1, alpha=0.05, random_state=0)
    model.partial_fit(np.tile(X, (300, 1)), np.tile(X[:, 0], 300))
    values = np.abs(np.concatenate([each.ravel() for each in model.weights_ + model.moments_]))
    assert values[values > 0].min() >= np.finfo(np.float32).tiny


def test_saliency_is_the_curvature_where_the_targets_are_met():
    network, data = problem(["tanh", "sigmoid"], False)
    data = data._replace(targets=network.outputs(data.inputs))
    for layer, found in enumerate(saliencies(copy.deepcopy(network), data)):
        for at in np.ndindex(found.shape):
            curvature = np.dot([1, -2, 1], [*nudged_costs(network, data, layer, at, 1e-4)]) / 1e-8
            expected = curvature * network.weights[layer][at] ** 2 / 2
            assert found[at] == pytest.approx(expected, rel=1e-4)


def test_the_cached_kernel_depends_on_both_source_files():
    def key(version):
        kernel = online._compile(version).native
        return kernel._cache._index_key((), kernel.targetctx.codegen())

    assert key(1) == key(1) != key(2)
    assert online._kernel.native.py_func.__code__.co_filename == online.__file__
