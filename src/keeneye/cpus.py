"""How many cores this process may really use."""

import math
import os
from pathlib import Path


def available_cpus() -> int:
    """The cores that the process may run on, cut down to its container's CPU quota."""
    if hasattr(os, "sched_getaffinity"):
        cores = len(os.sched_getaffinity(0))
    else:
        cores = os.cpu_count() or 1
    return max(1, math.ceil(min(cores, cpu_quota())))


def cpu_quota(
    root: Path = Path("/sys/fs/cgroup"), membership: Path = Path("/proc/self/cgroup")
) -> float:
    """The tightest quota, in cores, of our control group and its parents; infinite if none."""
    quota = math.inf
    for line in _read(membership).splitlines():
        _, controllers, name = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        group = Path(name.lstrip("/"))
        for folder in (root / controllers / parent for parent in (group, *group.parents)):
            limit = _read(folder / "cpu.max").split() or [  # version 2, then version 1
                _read(folder / "cpu.cfs_quota_us"),
                _read(folder / "cpu.cfs_period_us"),
            ]
            if all(number.isdigit() for number in limit):
                quota = min(quota, int(limit[0]) / int(limit[1]))
    return quota


def _read(path: Path) -> str:
    try:
        return path.read_text().strip()
    except OSError:
        return ""
