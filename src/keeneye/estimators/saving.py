"""Models as JSON facts plus arrays, and back. Loading builds only keeneye's own classes."""

import os
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from keeneye.archive import MAX_ARCHIVE_BYTES, load_archive, save_archive
from keeneye.errors import ModelError
from keeneye.estimators.checks import by_label

_KIND = "model"
_HOMES = ("keeneye.neural", "keeneye.classify", "keeneye.grammars", "keeneye.graphs")
_CLASSES: dict[str, type["Saveable"]] = {}


class Saveable:
    """Gives a scikit-learn estimator `save` and `load`.

    Declare it as `class Model(Saveable, BaseEstimator, saved_as="a-name")`. Files hold that name,
    the constructor's arguments and every attribute that ends in `_`, so none of those may be
    renamed after a release. Values may be None, numbers, text, arrays, random generators, other
    such models, and lists, tuples and dicts of these.
    """

    # The fitted arrays that a file must hold, with a word for each axis. Axes of one name must be
    # equally long, for the kernels do not check indices. "features" is `n_features_in_`.
    _axes: ClassVar[Mapping[str, str]] = {}

    def __init_subclass__(cls, saved_as: str | None = None, **options: Any) -> None:
        super().__init_subclass__(**options)
        if saved_as and cls.__module__.startswith("keeneye."):
            _CLASSES[saved_as] = cls

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to one file, which holds no code."""
        save_archive(Path(path), _KIND, *pack(self))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Open a saved model, which must be of this class."""
        model = load(path)
        if not isinstance(model, cls):
            raise ModelError(f"{path}: holds a {type(model).__name__}, not a {cls.__name__}")
        return model

    def _restore(self) -> None:
        """After loading: rebuild what is not saved, and raise ValueError if the rest is unsound."""


def load(path: str | os.PathLike[str]) -> Any:
    """Open a model of any class that `save` wrote."""
    if not Path(path).exists():
        raise ModelError(f"{path}: no such file")
    return unpack(*load_archive(Path(path), _KIND), source=path)


def pack(model: Any, prefix: str = "model") -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """A fitted model as JSON facts, and arrays whose names begin with `prefix`."""
    arrays: dict[str, NDArray[Any]] = {}
    facts = _pack_model(model, prefix, arrays)
    if not facts["fitted"]:
        raise ModelError(f"this {type(model).__name__} is not fitted yet: there is nothing to save")
    if sum(array.nbytes for array in arrays.values()) > 0.99 * MAX_ARCHIVE_BYTES:
        raise ModelError(f"cannot save a model of over {MAX_ARCHIVE_BYTES >> 20} MB")
    return facts, arrays


def unpack(
    facts: Mapping[str, Any],
    arrays: Mapping[str, NDArray[Any]],
    source: str | os.PathLike[str] = "the model",
) -> Any:
    """The model that `pack` was given. Other arrays are ignored; errors name `source`."""
    try:
        if not facts["fitted"]:
            raise ValueError("it is not fitted")
        return _unpack_model(facts, arrays)
    except ModelError as error:
        raise ModelError(f"{source}: {error}") from error
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise ModelError(f"{source}: a damaged model ({type(error).__name__}: {error})") from error


def _pack_model(model: Any, name: str, arrays: dict[str, NDArray[Any]]) -> dict[str, Any]:
    saved_as = next((key for key, cls in _CLASSES.items() if cls is type(model)), None)
    if saved_as is None:
        raise ModelError(
            f"cannot save the {type(model).__name__} at {name}: only keeneye's own models and "
            "plain values can be saved without code"
        )
    fitted = {key: value for key, value in vars(model).items() if _is_fitted_name(key)}
    facts: dict[str, Any] = {"model": saved_as}
    for part, values in (("settings", model.get_params(deep=False)), ("fitted", fitted)):
        facts[part] = {key: _pack(value, f"{name}.{key}", arrays) for key, value in values.items()}
    return facts


def _is_fitted_name(name: str) -> bool:
    return name.endswith("_") and not name.startswith("__")


def _pack(value: Any, name: str, arrays: dict[str, NDArray[Any]]) -> Any:
    match value:
        case np.generic():
            return _pack(value.item(), name, arrays)
        case None | bool() | int() | float() | str():
            return value
        case list():
            return [_pack(item, f"{name}.{index}", arrays) for index, item in enumerate(value)]
        case tuple() | range():
            return {"tuple": _pack(list(value), name, arrays)}
        case dict():
            return {"dict": _pack([list(pair) for pair in value.items()], name, arrays)}
        case np.ndarray() if value.dtype.hasobject:
            return {"objects": _pack(value.tolist(), name, arrays)}
        case np.ndarray():
            arrays[name] = value
            return {"array": name}
        case np.random.RandomState():
            return {"random_state": _pack(value.get_state(legacy=False), name, arrays)}
        case np.random.Generator() if type(value.bit_generator) is np.random.PCG64:
            return {"generator": _pack(value.bit_generator.state, name, arrays)}
        case _ if hasattr(value, "__array__") and hasattr(value, "to_dict"):
            return _pack(by_label(value), name, arrays)
        case _ if hasattr(value, "__array__"):
            return _pack(np.asarray(value), name, arrays)
    return _pack_model(value, name, arrays)


def _unpack(fact: Any, arrays: Mapping[str, NDArray[Any]]) -> Any:
    match fact:
        case list():
            return [_unpack(item, arrays) for item in fact]
        case {"tuple": items}:
            return tuple(_unpack(items, arrays))
        case {"dict": pairs}:
            return dict(_unpack(pairs, arrays))
        case {"objects": items}:
            return np.array(_unpack(items, arrays), object)
        case {"array": name}:
            return arrays[name]
        case {"random_state": state}:
            random = np.random.RandomState()
            random.set_state(_unpack(state, arrays))
            return random
        case {"generator": state}:
            bits = np.random.PCG64()
            bits.state = _unpack(state, arrays)
            return np.random.Generator(bits)
        case dict():
            return _unpack_model(fact, arrays)
    return fact


def _unpack_model(facts: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> Saveable:
    settings = {key: _unpack(value, arrays) for key, value in facts["settings"].items()}
    model = _find_class(facts["model"])(**settings)
    for key, value in facts["fitted"].items():
        if not _is_fitted_name(key):
            raise ValueError(f"{key!r} is not something that a model learns")
        setattr(model, key, _unpack(value, arrays))
    if facts["fitted"]:
        _check_axes(model)
        model._restore()
    return model


def _find_class(saved_as: str) -> type[Saveable]:
    """Classes register when imported, so import our own, and no more of them than it takes."""
    for home in _HOMES:
        if saved_as not in _CLASSES:
            package = import_module(home)
            for name in package.__all__:
                if saved_as not in _CLASSES:
                    getattr(package, name)
    if saved_as not in _CLASSES:
        raise ModelError(f"holds a model of the unknown kind {saved_as!r}; try a newer keeneye")
    return _CLASSES[saved_as]


def _check_axes(model: Any) -> None:
    lengths = {"features": getattr(model, "n_features_in_", None)}
    for name, axes in model._axes.items():
        array = getattr(model, name)
        for axis, length in zip(axes.split(), array.shape, strict=True):
            if lengths.setdefault(axis, length) != length:
                raise ValueError(f"{name} has {length} {axis}, not {lengths[axis]}")
        if array.dtype.kind == "f" and not np.isfinite(array).all():
            raise ValueError(f"{name} is not finite")
