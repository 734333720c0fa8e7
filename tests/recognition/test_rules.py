import random
from contextlib import suppress

import pytest

from keeneye.errors import LabelError
from keeneye.recognition import Rules


def labels(text, **columns):
    return [firing and firing.label for firing in Rules(text).apply(columns)]


def test_the_first_crisp_rule_that_holds_decides():
    text = """
    IF holes == 1 and teeth == 20 THEN gear  # the small one
    if Holes = 1 then "plain washer"
    IF 2 <= holes < 4 THEN 7
    """
    found = labels(text, holes=[1, 1, 3, 4], teeth=[20, 0, 0, 0])
    assert found == ["gear", "plain washer", "7", None]
    (firing,) = Rules(text).apply({"holes": 1, "teeth": 20})
    assert firing == ("gear", 1.0, 2, "IF holes == 1 and teeth == 20 THEN gear")


def test_fuzzy_degrees_by_hand():
    rules = Rules("""
    DEFINE large = rising(100, 200)
    DEFINE middling = triangle(0, 100, 300)
    DEFINE round = trapezoid(0.5, 0.9, 1, 1.1)
    DEFINE thin = falling(2, 4)
    IF area IS large AND form IS round THEN plate
    IF area IS middling OR width IS NOT thin THEN rod
    ELSE scrap
    """)
    found = rules.apply(
        {"area": [190, 190, 0, 0], "form": [0.8, 0.6, 1, 1], "width": [1, 1, 3.8, 2.5]}
    )
    assert [firing.label for firing in found] == ["plate", "rod", "rod", "scrap"]
    assert [firing.degree for firing in found] == pytest.approx([0.75, 0.55, 0.9, 1])


def test_a_missing_value_fires_nothing_even_under_not():
    text = "IF NOT teeth == 20 THEN a\nIF teeth != 20 THEN b\nIF NOT (teeth > 3 AND x > 0) THEN c"
    assert labels(text, teeth=[None, None], x=[1, 0]) == [None, "c"]


def test_precedence_is_pythons():
    rng = random.Random(0)

    def condition(depth):
        if not depth:
            return (
                f"{rng.choice('ab')} {rng.choice(['<', '<=', '==', '!=', '>'])} {rng.randrange(3)}"
            )
        form = rng.choice(["{} and {}", "{} or {}", "not {}", "({}) and {}", "not ({} or {})"])
        return form.format(condition(depth - 1), condition(depth - 1))

    a, b = [0, 0, 1, 2, 2], [0, 2, 1, 0, 1]
    for _ in range(50):
        text = condition(3)
        expected = [
            "x" if eval(text, {"a": i, "b": j}) else None for i, j in zip(a, b, strict=True)
        ]
        assert labels(f"IF {text} THEN x", a=a, b=b) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\nIF holes 1 THEN a", "line 2, column 10: expected IS or a comparison"),
        ("IF holes == 1 washer", "column 15: expected AND, OR or THEN, found 'washer'"),
        ("IF holes == 1 THEN hex nut", "column 24: .*quote a name"),
        ("IF hole == 1 THEN a", "column 4: 'hole' is not measured; did you mean holes"),
        ("IF holes > 0,5 THEN a", "column 13: write numbers with a decimal point"),
        ("IF holes IS many THEN a", "column 13: expected a term that a DEFINE"),
        ("IF 1 < 2 THEN a", "column 8: expected a measure"),
        ("DEFINE a = rising(2, 1)", "column 22: each number must be larger"),
        ("DEFINE a = triangle(1, 2)", "column 25: expected ',' and 3 numbers"),
        ("ELSE a\nIF holes == 1 THEN b", "line 2, column 1: no rule may follow ELSE"),
        ("IF __import__('os').getcwd() THEN a", "column 14: expected IS or a comparison"),
        ("IF " + "(" * 10_000, "nested more than 30"),
        ("IF " + "NOT " * 10_000, "nested more than 30"),
        ("# nothing", "holds no rule"),
    ],
    ids=lambda text: text[:30],
)
def test_errors_name_the_place(text, message):
    with pytest.raises(LabelError, match=message):
        labels(text, holes=1)


def test_any_jumble_gives_rules_or_a_label_error():
    rng = random.Random(0)
    words = [
        "IF",
        "THEN",
        "x",
        "<",
        "1",
        "(",
        ")",
        "NOT",
        "IS",
        "AND",
        "DEFINE",
        "=",
        '"',
        "\n",
        "",
    ]
    parsed = 0
    for _ in range(2000):
        tokens = ["IF", "x", "<", "1", "AND", "NOT", "x", "=", "1", "THEN", "x"]
        tokens[rng.randrange(len(tokens))] = rng.choice(words)
        with suppress(LabelError):
            parsed += len(labels(" ".join(tokens), x=0))
    assert 100 < parsed < 1000


def test_a_file_from_windows(tmp_path):
    (tmp_path / "r.txt").write_bytes(
        '# parts\r\nIF "Area (mm)" > 1 THEN gro\xdf\r\n'.encode("utf-16")
    )
    assert Rules.read(tmp_path / "r.txt").apply({"area_mm": 2})[0][::2] == ("gro\xdf", 2)
