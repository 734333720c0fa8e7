"""`keeneye detect --camera`: live detection, and its preview window."""

from collections.abc import Iterator
from contextlib import closing, nullcontext
from itertools import takewhile

from PIL import Image

from keeneye.batch.findings import Finding
from keeneye.detection.query import Query
from keeneye.detection.sequence import follow
from keeneye.editing.drawing import draw_page
from keeneye.errors import SettingError
from keeneye.extras import require
from keeneye.media.pictures import decoded_from
from keeneye.media.span import Span


def watch(device: str, query: Query, span: Span, preview: bool) -> Iterator[Finding]:
    """A finding for each frame, until the span ends or the window is closed."""
    require("video", "reading a camera", "av")
    from keeneye.media.video import camera_frames

    frames = takewhile(lambda frame: frame.time < span.end, camera_frames(device))
    wanted = (frame for frame in frames if frame.time in span)
    name = f"camera {device}"
    screen = closing(_Window(f"keeneye: {name}")) if preview else nullcontext()
    with screen as window, decoded_from(name):
        for frame, found, cut in follow(wanted, query.detector()):
            yield Finding(name, *frame.size, found, frame.index, frame.time, cut)
            if window and not window.show(draw_page(frame.page, found).to_image()):
                return


class _Window:
    def __init__(self, title: str) -> None:
        try:
            import tkinter
        except ImportError as error:
            raise SettingError("--preview needs Python's Tk support (python3-tk)") from error
        try:
            self._root = tkinter.Tk()
        except tkinter.TclError as error:
            raise SettingError(f"--preview cannot open a window: {error}") from error
        self._root.title(title)
        self._label = tkinter.Label(self._root)
        self._label.pack()
        self._open = True
        self._root.protocol("WM_DELETE_WINDOW", self._dismiss)
        for key in ("q", "<Escape>"):
            self._root.bind(key, self._dismiss)

    def show(self, image: Image.Image) -> bool:
        """Show the image; False once the user has asked to close the window."""
        from PIL.ImageTk import PhotoImage

        self._shown = PhotoImage(image, master=self._root)  # Tk keeps no reference of its own.
        self._label.configure(image=self._shown)
        self._root.update()
        return self._open

    def close(self) -> None:
        self._root.destroy()

    def _dismiss(self, _event: object = None) -> None:
        self._open = False
