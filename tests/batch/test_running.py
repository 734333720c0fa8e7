import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import count, islice
from pathlib import Path

import psutil
import pytest
from PIL import Image
from samples import json_lines, portrait

from keeneye.batch.inputs import Failure, Item
from keeneye.batch.running import Workers, run
from keeneye.errors import OutputError
from keeneye.storage import atomic_write

posix = pytest.mark.skipif(os.name != "posix", reason="uses signals")


def items(names):
    return (Item(str(name), Path(f"{name}.jpg"), Path()) for name in names)


def moody(item, threads, progress):
    if item.source == "3":
        raise ZeroDivisionError("a bug")
    if item.source == "crash":
        os._exit(1)
    yield item.source


@pytest.mark.parametrize("workers", [Workers(1), Workers(2), Workers(3, ThreadPoolExecutor(3))])
def test_results_come_in_order_past_a_bad_file_from_an_endless_input(workers):
    expected = [str(number) for number in range(200)]
    expected[3] = Failure("3", "3: ZeroDivisionError: a bug")
    assert list(islice(run(moody, items(count()), workers), 200)) == expected


def test_a_file_that_kills_its_worker_fails_alone():
    names = ["a", "b", "crash", *"cdefghijklmn"]
    results = list(run(moody, items(names), Workers(2)))
    assert results.pop(2).source == names.pop(2)
    assert results == names


@pytest.fixture
def photos(here):
    Path("in").mkdir()
    portrait(192).save("in/000.jpg")
    for number in range(1, 120):
        os.link("in/000.jpg", f"in/{number:03}.jpg")
    return sorted(path.name for path in Path("in").iterdir())


def start(stack, *arguments, **options):
    process = subprocess.Popen([sys.executable, "-m", *arguments], text=True, **options)
    stack.enter_context(process)
    stack.callback(process.kill)
    return process


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def outputs():
    return sorted(path.name for path in Path().glob("out/[!.]*"))


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@posix
@pytest.mark.parametrize("interruption", ["SIGINT", "SIGKILL"])
def test_an_interrupted_run_leaves_whole_files_and_resumes(cli, photos, interruption):
    with ExitStack() as stack:
        arguments = ("keeneye", "redact", "in", "-o", "out", "--workers", "2")
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = start(stack, *arguments, **pipes)
        wait_until(lambda: len(outputs()) >= 4)
        workers = psutil.Process(process.pid).children()
        process.send_signal(getattr(signal, interruption))
        assert "Traceback" not in process.communicate()[1]
        assert process.returncode != 0
        wait_until(lambda: all(map(is_gone, workers)))
    finished = outputs()
    assert len(finished) < len(photos)
    for name in finished:
        Image.open(Path("out", name)).load()
    with suppress(OutputError), atomic_write(Path("out", photos[-1])) as leftover:
        raise OSError
    leftover.write_text("half")
    reports = json_lines(cli("redact", "in", "-o", "out", "--resume", "--format", "jsonl"))
    assert sum(report["status"] == "skipped" for report in reports) == len(finished)
    assert sorted(path.name for path in Path("out").iterdir()) == photos


@posix
def test_a_disk_that_fills_leaves_no_half_file(here):
    import resource

    from samples import write_video

    portrait().save("a.jpg")
    write_video("b.mp4", [portrait(256)] * 3)
    result = subprocess.run(
        [
            sys.executable,
            "-B",
            "-m",
            "keeneye",
            "redact",
            "a.jpg",
            "b.mp4",
            "-o",
            "out",
            "--workers=1",
        ],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1
    assert result.stderr.count("cannot be written: File too large") == 2
    assert not list(Path("out").iterdir())


@posix
def test_a_cluster_does_every_file_once_though_a_worker_is_killed(photos, tmp_path_factory):
    import json

    elsewhere = tmp_path_factory.mktemp("workers")
    contact = elsewhere / "scheduler.json"
    shared = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    shared += ("--scheduler-file", str(contact))
    quiet = {"cwd": elsewhere, "stderr": subprocess.DEVNULL}
    with ExitStack() as stack:
        start(stack, "dask", "scheduler", "--port", "0", *shared, **quiet)
        worker = ("dask", "worker", "--nthreads", "1", "--no-nanny", *shared)
        doomed = start(stack, *worker, **quiet)
        wait_until(lambda: contact.exists() and contact.read_text().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        arguments = ("keeneye", "redact", "in", "-o", "out", "--format", "jsonl")
        client = start(stack, *arguments, "--cluster", address, stdout=subprocess.PIPE)
        wait_until(lambda: len(outputs()) >= 5)
        doomed.kill()
        assert len(outputs()) < len(photos)
        start(stack, *worker, **quiet)
        reports = [json.loads(line) for line in client.communicate(timeout=120)[0].splitlines()]
    assert client.returncode == 0
    assert [Path(report["source"]).name for report in reports] == photos
    assert sorted(path.name for path in Path("out").iterdir()) == photos
