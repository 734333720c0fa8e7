from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from keeneye import archive
from keeneye.archive import load_archive, save_archive
from keeneye.errors import ModelError


def test_format_1_still_opens():
    facts, arrays = load_archive(Path(__file__).parent / "saved/archive-1.npz", "example")
    assert facts == {"name": "é", "sizes": [1, 2.5]}
    assert arrays["a/b"].tolist() == [[0, 3], [1, 4], [2, 5]]


def test_a_strided_array_comes_back_equal(tmp_path):
    array = np.arange(24.0).reshape(2, 3, 4).transpose(2, 0, 1)[::2]
    save_archive(tmp_path / "saved", "example", {}, {"x": array})
    assert np.array_equal(load_archive(tmp_path / "saved", "example")[1]["x"], array)


def test_other_files_are_refused_by_name(tmp_path, monkeypatch):
    save_archive(tmp_path / "good", "example", {}, {"x": np.arange(99)})
    (tmp_path / "cut").write_bytes((tmp_path / "good").read_bytes()[:-40])
    (tmp_path / "empty").touch()
    np.save(tmp_path / "plain.npy", np.arange(3))
    np.savez(tmp_path / "pickled.npz", keeneye=np.array([{}], object))
    for name in ("cut", "empty", "plain.npy", "pickled.npz"):
        with pytest.raises(ModelError, match=f"{name}: not a keeneye example"):
            load_archive(tmp_path / name, "example")
    with pytest.raises(ModelError, match="absent: No such file"):
        load_archive(tmp_path / "absent", "example")
    with pytest.raises(ModelError, match="holds a example, not a checkpoint"):
        load_archive(tmp_path / "good", "checkpoint")
    monkeypatch.setattr(archive, "FORMAT_VERSION", 0)
    with pytest.raises(ModelError, match="newer keeneye"):
        load_archive(tmp_path / "good", "example")


def test_damage_to_the_zip_directory_is_refused_or_harmless(tmp_path):
    save_archive(tmp_path / "saved", "example", {}, {})
    whole = (tmp_path / "saved").read_bytes()
    for place in range(whole.index(b"PK\1\2"), len(whole)):
        for bits in (0x01, 0x88):
            spoilt = whole[:place] + bytes([whole[place] ^ bits]) + whole[place + 1 :]
            (tmp_path / "saved").write_bytes(spoilt)
            with suppress(ModelError):
                assert load_archive(tmp_path / "saved", "example") == ({}, {})
