import math

import pytest

from keeneye import cpus


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, 1.5),
        ("0::/", {"cpu.max": "max 100000"}, math.inf),
        ("0::/a/b", {"a/cpu.max": "200000 100000", "a/b/cpu.max": "400000 100000"}, 2),
        ("0::/named/on/the/host", {"cpu.max": "50000 100000"}, 0.5),
        (
            "5:memory:/x\n4:cpu,cpuacct:/x",
            {"cpu,cpuacct/cpu.cfs_quota_us": "300000", "cpu,cpuacct/cpu.cfs_period_us": "100000"},
            3,
        ),
        ("4:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, math.inf),
        ("", {}, math.inf),
    ],
)
def test_quota_is_the_tightest_up_the_tree(tmp_path, membership, files, expected):
    for name, text in {**files, "membership": membership}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert cpus.cpu_quota(tmp_path, tmp_path / "membership") == expected


def test_a_fraction_of_a_core_is_one_core(monkeypatch):
    monkeypatch.setattr(cpus, "cpu_quota", lambda: 0.25)
    assert cpus.available_cpus() == 1
