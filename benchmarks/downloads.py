"""The peers' packages, fetched by pip into a cache outside the repository, never installed."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

CACHE = Path(os.environ.get("KEENEYE_BENCHMARK_CACHE", Path.home() / ".cache/keeneye-benchmarks"))


def unpacked(name: str, version: str, source: bool = False) -> Path:
    """The folder of a package's wheel, or of its source archive."""
    folder = CACHE / f"{name}-{version}"
    if not folder.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            command = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "-d", scratch]
            command += ["--no-binary" if source else "--only-binary", name, f"{name}=={version}"]
            subprocess.run(command, check=True)
            (archive,) = Path(scratch).iterdir()
            content = Path(scratch, "content")
            if source:
                shutil.unpack_archive(archive, content, filter="data")
                (content,) = content.iterdir()
            else:
                shutil.unpack_archive(archive, content, "zip")
            content.rename(folder)
    return folder
