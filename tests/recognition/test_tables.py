import pytest

from keeneye.errors import LabelError
from keeneye.recognition.costs import cost_matrix
from keeneye.recognition.tables import read_examples, read_rows

CLEAN = "length,mass,label\n1.5,1200,bolt\n2.125,900,nut\n0.25,1500.5,bolt\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "t.csv").write_bytes(text.encode())
        return tmp_path / "t.csv"

    return save


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        GERMAN,
        GERMAN.replace("1200", "1.200").replace("1500", "1.500"),
        GERMAN.replace("1200", "1\u202f200").replace(";", "\t"),
        CLEAN.replace("1200", '"1,200"'),
        "\ufeffsep=;\r\nParts, by class;;\r\n;;\r\n" + GERMAN.replace("\n", "\r\n;;\r\n"),
        "Class,Mass, Length \nbolt,1200,1.5\nnut,900,2.125\nbolt,1500.5,0.25",
        ",length,mass,label\n0,1.5,1200,bolt\n1,2.125,900,nut\n2,0.25,1500.5,bolt\n",
        "Part no.,length,mass,label,day,note\n71,1.5,1200,bolt,05.01.2024\n"
        "12,2.125,900,nut,05.01.2024,bent\n90,0.25,1500.5,bolt,2024-01-06\n",
    ],
)
def test_every_spelling_gives_the_same_table(saved, text):
    table = read_examples(saved(text))
    assert table.values.tolist() == [[1.5, 1200], [2.125, 900], [0.25, 1500.5]]
    assert table.labels == ["bolt", "nut", "bolt"]
    assert read_rows(saved(text), ["mass", "length"]).values[1].tolist() == [900, 2.125]


def test_an_accent_is_the_same_however_it_is_coded(saved):
    table = read_examples(saved("mass,label\n1,\u00e9crou\n2,e\u0301crou\n"))
    assert table.labels == ["\u00e9crou"] * 2


def test_a_running_number_is_no_feature_whatever_its_name(saved):
    rows = "".join(f"{i + 5},{i % 3},{1.3 + i / 100},{'ab'[i > 5]}\n" for i in range(12))
    table = read_examples(saved("piece,holes,refractive index,label\n" + rows))
    assert (table.columns, table.left_out) == (["holes", "refractive index"], ["piece"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("length,label\n", "no rows"),
        (CLEAN.replace("label", "grade"), "named label or class.*length, mass, grade"),
        (CLEAN.replace("900", ""), "line 3: mass is missing"),
        (CLEAN.replace("900", "n/a"), "line 3: mass is 'n/a', not a number"),
        (CLEAN.replace("900", "nan"), "line 3: mass is 'nan', not a number"),
        ("mass,label\n3 g,a\n4 g,b\n", "line 2: mass is '3 g', not a number"),
        (CLEAN.replace("900", "1e300"), "line 3: mass is 1e300, past the limit"),
        (CLEAN.replace("nut", ""), "line 3: label is missing"),
        (CLEAN.replace("nut", "Bolt"), "line 3: 'Bolt' is spelled 'bolt' above"),
        (CLEAN.replace("nut", "bolt."), "line 3: 'bolt.' is spelled 'bolt' above"),
        (CLEAN.replace("2.125", "2,125"), "line 3: has more cells"),
        (CLEAN.replace("mass", "Length"), "more than one column named 'length'"),
        (CLEAN + "3.875,3600.5,Total\n", "line 5: 'Total' starts a summary"),
        ("mass;label\n1,200;a\n900;b\n", "line 2: .*thousands or decimals"),
        ("mass;label\n1.200;a\n900;b\n", "line 2: .*thousands or decimals"),
        ("file,label\na.png,a\nb.png,b\n", "no column of numbers"),
    ],
)
def test_faults_are_named(saved, text, message):
    with pytest.raises(LabelError, match=rf"t\.csv.*{message}"):
        read_examples(saved(text))


@pytest.mark.parametrize(
    "text",
    [
        "decided,true,cost\ngood,bad,4.5\n",
        "Costs\n\nCost;Actual;Predicted\n4,5;Bad;Good\n1;good;bad\n",
        "decided,good,bad\ngood,0,4.5\nbad,1,0\n",
        ",bad,good,remark\nbad,0,1\ngood,4.5,0,a recall\n",
        "true / decided\tgood\tbad\ngood\t0\t1\nbad\t4.5\t0\n",
    ],
)
def test_cost_tables(saved, text):
    assert cost_matrix(saved(text), ["bad", "good"]).tolist() == [[0, 1], [4.5, 0]]


def test_a_matrix_of_numbered_classes(saved):
    matrix = cost_matrix(saved(",0,1\n0,0,1\n1,4,0\n"), ["0", "1"])
    assert matrix.tolist() == [[0, 1], [4, 0]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("decided,true,cost\ngood,ugly,4\n", "line 2: 'ugly' is none of the classes"),
        ("decided,true,cost\ngood,bad,-4\n", "line 2: a cost must be zero or more"),
        ("decided,true,cost\ngood,bad,4\ngood,bad,5\n", "line 3: .*already has another cost"),
        ("good,bad\n0,4\n1,0\n", "needs a first column"),
        ("0,4\n1,0\n", "no header with the columns decided, true and cost"),
    ],
)
def test_faulty_cost_tables(saved, text, message):
    with pytest.raises(LabelError, match=message):
        cost_matrix(saved(text), ["bad", "good"])
