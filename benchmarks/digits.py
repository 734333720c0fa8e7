"""Reading digits, beside Tesseract and RapidOCR.

    python benchmarks/digits.py --data DIGITS --fonts FONTS --photos PHOTOS --tessdata TESSDATA

DIGITS holds cheque-amounts, mnist-test and usps. FONTS holds a folder for each typeface, none of
them trained on. PHOTOS is the recipe's folder, of which pictures that it skips are used. Without
TESSDATA, the folder of eng.traineddata, the peers (the packages tesserocr and rapidocr-onnxruntime)
are left out.
"""

import argparse
import re
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import digit_sets
import numpy as np
from digit_sets import Samples
from PIL import Image
from processes import cpu_seconds
from timing import machine, print_table

from keeneye.recognition.digits import classify_glyphs, glyph_bitmap, read_digits

Reader = Callable[[Image.Image], str]


def peers(tessdata: Path) -> tuple[dict[str, Reader], dict[str, Reader]]:
    """Set up for a picture that is one line, which spares them the search, and for any picture."""
    import cv2
    from rapidocr_onnxruntime import RapidOCR
    from tesserocr import PSM, PyTessBaseAPI

    cv2.setNumThreads(1)
    rapid = RapidOCR(
        intra_op_num_threads=1, inter_op_num_threads=1, det_limit_side_len=32, use_cls=False
    )

    def tesseract(mode: int) -> Reader:
        engine = PyTessBaseAPI(str(tessdata), psm=mode)
        engine.SetVariable("tessedit_char_whitelist", "0123456789")

        def read(image: Image.Image) -> str:
            engine.SetImage(image)
            return engine.GetUTF8Text()

        return read

    def rapid_ocr(search: bool) -> Reader:
        def read(image: Image.Image) -> str:
            rows = rapid(np.asarray(image), use_det=search)[0] or []
            return "".join(row[-2] for row in rows)

        return read

    return (
        {"RapidOCR": rapid_ocr(False), "Tesseract": tesseract(PSM.SINGLE_LINE)},
        {"RapidOCR": rapid_ocr(True), "Tesseract": tesseract(PSM.SINGLE_BLOCK)},
    )


def digits_of(text: str) -> str:
    return re.sub("[^0-9]", "", text)


def compare(others: Mapping[str, Reader], samples: Samples) -> dict[str, str]:
    readers = {"keeneye": lambda image: read_digits(image).text, **others}
    right, seconds = dict.fromkeys(readers, 0), dict.fromkeys(readers, 0.0)
    for read in readers.values():
        read(samples[0][0].crop((0, 0, 200, 60)))
    for image, text in samples:
        for name, read in readers.items():
            start = time.process_time()
            right[name] += digits_of(read(image)) == digits_of(text)
            seconds[name] += time.process_time() - start
    count = len(samples)
    return {"Pictures": str(count)} | {
        name: f"{right[name] / count:.1%}, {1000 * seconds[name] / count:.1f} ms"
        for name in readers
    }


def doubt(samples: Samples) -> dict[str, int]:
    readings = [read_digits(image) for image, _ in samples]
    marked = np.array([reading.doubtful.any() for reading in readings])
    empty = np.array([not reading for reading in readings])
    wrong = np.array([one.text != text for one, (_, text) in zip(readings, samples, strict=True)])
    return {
        "marked": marked.sum(),
        "wrong": wrong.sum(),
        "nothing read": empty.sum(),
        "wrong, unmarked": (wrong & ~marked & ~empty).sum(),
    }


def glyph_accuracy(samples: Samples) -> dict[str, float]:
    guesses = classify_glyphs([glyph_bitmap(image) for image, _ in samples])
    right = [guess.digit == text for guess, (_, text) in zip(guesses, samples, strict=True)]
    return {"glyphs": len(samples), "right": float(np.mean(right))}


def sign_accuracy(samples: Samples) -> dict[str, float]:
    right = [read_digits(image).written == text for image, text in samples]
    return {"pictures": len(samples), "right": float(np.mean(right))}


def command(samples: Samples, repeats: int = 3) -> dict[str, float]:
    """Median CPU time of `keeneye read` on a folder of JPEG files, start-up included."""
    with TemporaryDirectory() as folder:
        for index, (image, _) in enumerate(samples):
            image.save(Path(folder, f"{index}.jpg"), quality=90)
        arguments = "-m", "keeneye", "read", folder, "--workers", 1
        seconds = [cpu_seconds(*arguments) for _ in range(repeats)]
    return {"seconds": float(np.median(seconds))}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    for name in ("data", "fonts", "photos", "tessdata"):
        parser.add_argument(f"--{name}", type=Path, required=name != "tessdata")
    arguments = parser.parse_args()
    for_lines, for_pages = peers(arguments.tessdata) if arguments.tessdata else ({}, {})
    cheques = digit_sets.cheques(arguments.data / "cheque-amounts", "val")
    mnist = digit_sets.mnist(arguments.data / "mnist-test")
    usps = digit_sets.singles(*digit_sets.usps(arguments.data / "usps/zip.test.bz2"))
    printed = digit_sets.printed(arguments.fonts, 200)
    photos = [(Image.open(p).convert("L"), "") for p in sorted(arguments.photos.iterdir())[3::4]]
    large = digit_sets.page((3000, 4000), 50)
    sets = {
        "Cheque amounts": (for_lines, cheques),
        "The same, as if photographed": (for_pages, digit_sets.photographed(cheques)),
        "Print in unseen fonts": (for_lines, printed),
        "Print, as if photographed": (for_pages, digit_sets.photographed(printed[:100])),
        "Five MNIST digits": (for_lines, digit_sets.strings(*mnist, 200)),
        "One MNIST digit": ({}, digit_sets.singles(*mnist)[::5]),
        "One USPS digit": ({}, usps),
        "Sentences without digits": (
            {},
            digit_sets.printed(arguments.fonts, 200, digit_sets.sentence),
        ),
        "Photos of things": ({}, photos),
        "20 numbers on 0.5 MP": (for_pages, digit_sets.page((800, 600), 10)),
        "100 numbers on 12 MP": (for_pages, large),
    }
    print(machine())
    print_table("Read exactly, and CPU time", {name: compare(*each) for name, each in sets.items()})
    turned = {
        f"Cheque amounts at {angle} degrees": [
            (image.rotate(angle, expand=True), text) for image, text in cheques
        ]
        for angle in (0, 90, 180)
    }
    print_table("Doubt", {name: doubt(each) for name, each in turned.items()})
    punctuated = digit_sets.printed(arguments.fonts, 200, digit_sets.punctuated)
    print_table("Signs", {"Amounts, dates and times": sign_accuracy(punctuated)})
    jobs = {"One cheque amount": cheques[:1], "All of them": cheques, "12 MP page": large}
    print_table("The command", {name: command(each) for name, each in jobs.items()})
    glyphs = {"USPS": usps, "MNIST": digit_sets.singles(*mnist)[::5]}
    print_table("10 x 10 bitmaps", {name: glyph_accuracy(each) for name, each in glyphs.items()})


if __name__ == "__main__":
    main()
