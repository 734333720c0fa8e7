"""Which part of a data set (training, validation or test) a file or folder's name stands for."""

import re
from collections.abc import Sequence

TRAIN, VALIDATION, TEST = SPLITS = ("train", "validation", "test")

_WORDS = {
    TRAIN: "train training trainval trainset treino treinamento entrenamiento entrainement",
    VALIDATION: "val valid validate validation valset dev validacao validacion",
    TEST: "test tests testing testset eval evaluation holdout teste prueba",
}
_SPLIT_OF = {word: split for split, names in _WORDS.items() for word in names.split()}


def words(name: str) -> list[str]:
    """ "TestImages_2017" gives test and images."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def split_named(names: Sequence[str]) -> str | None:
    """The split that a path's parts name. The innermost wins, but a bare `test` beats `my_test`."""
    mentioned = None
    for name in reversed(names):
        parts = words(name)
        splits = {_SPLIT_OF[word] for word in parts if word in _SPLIT_OF}
        if len(splits) == 1:
            if len(parts) == 1:
                return splits.pop()
            mentioned = mentioned or splits.pop()
    return mentioned
