from label_samples import contents, pictures, write

from keeneye.labels import read_labels

XML = """<?xml version='1.0' encoding='ISO-8859-1'?>
<dataset><images><image file='../photos/a.jpg'>
<box top='20' left='10' width='40' height='30'><label>é</label>
<part name='eye' x='15' y='25'/></box>
<box top='0' left='0' width='5' height='5' ignore='1'/>
</image></images></dataset>"""


def test_labels_parts_and_ignored_boxes(tmp_path):
    pictures(tmp_path / "photos")
    dataset = read_labels(write(tmp_path / "lists/set.xml", XML, "latin-1"))
    assert contents(dataset) == {"a.jpg": [("é", [10, 20, 50, 50]), ("é", [0, 0, 5, 5])]}
    assert dataset.pictures[0].ignored.tolist() == [False, True]
    assert dataset.pictures[0].keypoints[0].tolist() == [[15, 25]]
