import random
from pathlib import Path

import numpy as np
import pytest
from grammar_samples import edit_distance, rotations
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score

from keeneye.errors import LabelError, SettingError
from keeneye.grammars import GrammarClassifier

WORDS = ["aabbccdd", "aaabbbcccddd", "aaaabccccd", "aaaaabcccccd", "aaeeff", "aaaeeefff"]
LABELS = ["square", "square", "bar", "bar", "triangle", "triangle"]


@pytest.mark.parametrize("inference", ["exact", "context", "evidence"])
def test_each_class_derives_its_own_words(inference):
    model = GrammarClassifier(inference).fit(WORDS, LABELS)
    assert model.predict(WORDS).tolist() == LABELS
    assert all(word in model.grammars[label] for word, label in zip(WORDS, LABELS, strict=True))
    assert model.predict([]).shape == (0,)


def test_pruning_changes_no_answer():
    rng = random.Random(0)
    words = ["".join(rng.choices("abc", k=rng.randrange(12))) for _ in range(56)]
    model = GrammarClassifier(cyclic=True).fit(words[:16], np.arange(16) // 2)
    pairs = [[min(edit_distance(t, b) for t in rotations(a)) for b in words[:16]] for a in words]
    expected = np.reshape(pairs, (-1, 8, 2)).min(axis=2)
    np.testing.assert_allclose(model.distances(words), expected, atol=1e-5)
    labels, least = model.nearest(words)
    np.testing.assert_array_equal(labels, expected.argmin(axis=1))
    np.testing.assert_array_equal(least, expected.min(axis=1))
    chances = model.predict_proba(words)
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    np.testing.assert_array_equal(chances.argmax(axis=1), labels)
    np.testing.assert_array_equal(chances > 0, expected <= 1.25 * least[:, None])


def test_the_reason_is_a_derivation():
    reason = GrammarClassifier(cyclic=True).fit(WORDS, LABELS).explain("eeffxaa")
    assert (reason.label, reason.correction.word) == ("triangle", "aaeeff")
    assert str(reason).startswith("distance 1")
    assert str(reason).endswith("=> a a e e f f")


def test_works_in_scikit_learn_and_refits():
    model = GrammarClassifier()
    assert cross_val_score(model, WORDS * 2, LABELS * 2, cv=2).tolist() == [1, 1]
    assert len(model.fit(WORDS, LABELS).grammars) == 3
    assert list(model.fit([["up", "down"], []], [1, 2]).grammars) == [1, 2]
    assert model.predict([["up", "up", "down"], ""]).tolist() == [1, 2]


def test_saved_models_open(tmp_path):
    model = GrammarClassifier(cyclic=True, substitution={"x": {"e": 0.5}}).fit(WORDS, LABELS)
    model.save(tmp_path / "model.npz")
    for path in (
        tmp_path / "model.npz",
        Path(__file__).parents[1] / "saved/grammar-classifier-1.npz",
    ):
        loaded = GrammarClassifier.load(path)
        assert loaded.grammars == model.grammars
        assert [found.tolist() for found in loaded.nearest(["exffaa"])] == [["triangle"], [0.5]]


def test_misuse():
    with pytest.raises(NotFittedError):
        GrammarClassifier().predict(WORDS)
    with pytest.raises(LabelError, match="6 and 2"):
        GrammarClassifier().fit(WORDS, LABELS[:2])
    with pytest.raises(SettingError, match="inference"):
        GrammarClassifier("guess").fit(WORDS, LABELS)
    with pytest.raises(SettingError, match="gap"):
        GrammarClassifier(gap=-1).fit(WORDS, LABELS)
    with pytest.raises(SettingError, match="a word is"):
        GrammarClassifier().fit(np.eye(6), LABELS)
    with pytest.raises(SettingError, match="not a table"):
        GrammarClassifier().fit(np.array(WORDS)[:, None], LABELS)
    with pytest.raises(SettingError, match="list of words"):
        GrammarClassifier().fit(WORDS, LABELS).predict("aabb")
