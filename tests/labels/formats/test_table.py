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
        "ImageID,Source,LabelName,XMin,XMax,YMin,YMax\na,xclick,cat,.1,.5,.25,.75",
        "Filename;Width;Height;Roi.X1;Roi.Y1;Roi.X2;Roi.Y2;ClassId\na.jpg;100;80;10;20;50;60;cat",
        "file,object_name,x,y,x2,y2\na.jpg,cat,10,20,50,60",
        "file,class,x1,y1,x2,y2,x3,y3,x4,y4\na.jpg,cat,12,20,50,22,48,60,10,58",
        "cat,10,20,40,40,a.jpg,100,80",
        "a.jpg,10,20,50,60,cat",
    ],
)
def test_other_headers(read, text):
    assert read(text) == {"a.jpg": SCENE["a.jpg"][:1]}


def test_a_file_without_a_header_may_begin_with_a_background(read):
    assert read("c.jpg,,,,,\nb.jpg,0,0,25,80,dog") == {"c.jpg": [], "b.jpg": SCENE["b.jpg"]}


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
        ("file,pet,x1,y1,x2,y2\na.jpg,cat,1,2,3,4\nb.jpg,dog,1,2,3,4", "'pet' .* the classes"),
        ("who,what\n1,2", "no header names a picture and a box"),
    ],
)
def test_what_is_unclear_stops(read, text, message):
    with pytest.raises(LabelError, match=message):
        read(text)
