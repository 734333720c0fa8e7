import pytest
from label_samples import SCENE, contents, csv_text, pictures, write

from keeneye.errors import LabelError
from keeneye.labels import read_labels

CLEAN = csv_text()


@pytest.fixture
def read(tmp_path):
    pictures(tmp_path / "images")
    return lambda text, encoding="utf-8", split=None: contents(
        read_labels(write(tmp_path / "labels.csv", text, encoding), split)
    )


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8-sig"),
        (CLEAN.replace(",", "\t").replace("\n", "\r\n"), "utf-16"),
        ("sep=;\n" + CLEAN.replace(",", ";").replace(";10;", ";10,0;"), "utf-8"),
        ("My pets,,\n\n" + CLEAN.replace("\n", "\n,,,\n"), "utf-8"),
        (CLEAN.replace(",", " , ").replace("\n", "\r"), "utf-8"),
        (CLEAN + CLEAN.split("\n")[0], "utf-8"),
        (CLEAN.replace("a.jpg", "C:\\pets\\images\\A.JPG").replace("dog,0", "Dog,0"), "utf-8"),
    ],
)
def test_as_spreadsheets_save_it(read, text, encoding):
    assert read(text, encoding) == SCENE


@pytest.mark.parametrize(
    "text",
    [
        "Image Name,Label,X Min (px),Y Min (px),X Max (px),Y Max (px)\na.jpg,cat,10,20,50,60",
        "label_name,bbox_x,bbox_y,bbox_width,bbox_height,image_name\ncat,10,20,40,40,a.jpg",
        "file,class,x,y,width,height\na.jpg,cat,10,20,40,40",
        "file,class,x1,y1,width,height\na.jpg,cat,10,20,40,40",
        "file,class,x0,y0,x1,y1\na.jpg,cat,10,20,50,60",
        "image,class,x_center,y_center,w,h\na.jpg,cat,.3,.5,.4,.5",
        "ImageID,LabelName,XMin,XMax,YMin,YMax\na,cat,.1,.5,.25,.75",
        "a.jpg,10,20,50,60,cat",
    ],
)
def test_other_headers(read, text):
    assert read(text) == {"a.jpg": SCENE["a.jpg"][:1]}


def test_a_split_column(read):
    text = "file,x1,y1,x2,y2,split\na.jpg,1,2,3,4,train\nb.jpg,5,6,7,8,Test"
    assert read(text, split="test") == {"b.jpg": [("object", [5, 6, 7, 8])]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,x,y,w,h\na.jpg,.3,.5,.4,.5", "corner or its centre"),
        ("file;x1;y1;x2;y2\na.jpg;1;2;1,234;9", "line 2: .*thousands or decimals"),
        ("file,x1,y1,x2,y2\na.jpg,1,5,2,30,40", "line 2: has more cells"),
        ("file,x1,y1,x2,y2\na.jpg,1,,30,40", "line 2: top is missing"),
        ("who,what\n1,2", "no header names a picture and a box"),
    ],
)
def test_what_is_unclear_stops(read, text, message):
    with pytest.raises(LabelError, match=message):
        read(text)
