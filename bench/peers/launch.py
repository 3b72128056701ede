"""Starts a tuner with cold caches, and watches it from outside."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any

import psutil

Command = list[str | Path]

COMPILERS = re.compile(r"cc|gcc|cc1|as|ld|ld\.\w+|collect2|clang.*|x86_64-linux-gnu-.*|aarch64-linux-gnu-.*")
# Both tunerd's progress and a contestant end such a line with the configuration.
BEST = re.compile(r"(?:^|\] )(?:best|default) .*?((?:\w+=\S+ ?)+)$")


def contestant(role: str, pipeline: Path, *flags: str | Path) -> Command:
    return [sys.executable, Path(__file__).with_name("contestant.py"), role, pipeline, *flags]


@contextmanager
def started(command: Command, errors: int | None = None) -> Iterator[subprocess.Popen[str]]:
    with tempfile.TemporaryDirectory() as folder:
        cold = dict.fromkeys(("TMPDIR", "POCL_CACHE_DIR", "CUPY_CACHE_DIR", "CUDA_CACHE_PATH"), folder)
        env = os.environ | cold | {"PYOPENCL_NO_CACHE": "1", "PYTHONWARNINGS": "ignore"}
        with subprocess.Popen(
            command, cwd=folder, env=env, stdout=subprocess.PIPE, stderr=errors, text=True, process_group=0
        ) as process:
            try:
                yield process
            finally:
                stop(process)


def stop(process: subprocess.Popen[str]) -> None:
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGTERM)


def timed(command: Command) -> tuple[float, str]:
    """Returns the seconds and the output of a whole run."""
    start = time.perf_counter()
    with started(command, subprocess.PIPE) as process:
        output, errors = process.communicate()
        seconds = time.perf_counter() - start
    if process.returncode:
        raise RuntimeError(f"{command} failed:\n{errors[-2000:]}")
    return seconds, output


def seconds_until(command: Command, good: set[str], limit: float) -> float | None:
    """Returns when the tuner first held one of the good configurations for its best, if it did."""
    start, lines = time.perf_counter(), []
    with started(command, subprocess.STDOUT) as process:
        assert process.stdout
        timer = threading.Timer(limit, stop, [process])
        timer.start()
        try:
            for line in process.stdout:
                lines.append(line)
                if (best := BEST.search(line.strip())) and best[1] in good:
                    seconds = time.perf_counter() - start
                    stop(process)
                    process.stdout.read()
                    return seconds
            if process.wait() and time.perf_counter() - start < limit:
                raise RuntimeError(f"{command} failed:\n{''.join(lines[-20:])}")
        finally:
            timer.cancel()
    return None


def counts(process: psutil.Process) -> bool:
    """Leaves out compilers, and a child that has yet to start its program: it shows its parent's memory."""
    forked_without_exec = 0x40
    flags = int(Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[6])
    return not flags & forked_without_exec and not COMPILERS.fullmatch(process.name())


def mappings(process: psutil.Process) -> list[Any]:
    """A mapping that grows while the list is read can be in it many times, so the total is checked."""
    found: list[Any] = process.memory_maps()
    if sum(mapping.rss for mapping in found) > 1.02 * process.memory_info().rss + 2e6:
        raise OSError("the mappings changed while they were read")
    return found


def resident_bytes(processes: list[list[Any]]) -> int:
    """Counts the pages of some processes' mappings, those that they share once.

    A sum of proportional sizes alone would discount what they share with outsiders, such as this
    harness's own Python and NumPy.
    """
    shares: Counter[str] = Counter()
    largest: Counter[str] = Counter()
    for mapping in chain.from_iterable(processes):
        shares[mapping.path] += mapping.pss
        largest[mapping.path] = max(largest[mapping.path], mapping.rss)
    return (shares | largest).total()


def peak_megabytes(command: Command) -> tuple[float, float]:
    """Gives the resident memory of the tuner's processes, less compilers that are programs of their own.

    The second figure also leaves out the processes that have compiled through a library, as OpenCL's
    builders do. Those alone have moved to another folder, for the compiler to find its includes.
    """
    peak = less = 0
    with started(command, subprocess.DEVNULL) as process:
        root = psutil.Process(process.pid)
        while process.poll() is None:
            with suppress(psutil.Error, OSError):
                family = [p for p in (root, *root.children(recursive=True)) if counts(p)]
                seen = [(mappings(p), p.cwd()) for p in family]
                peak = max(peak, resident_bytes([maps for maps, _ in seen]))
                less = max(less, resident_bytes([maps for maps, folder in seen if folder == seen[0][1]]))
            time.sleep(0.05)
    if process.returncode:
        raise RuntimeError(f"{command} failed")
    return peak / 1e6, less / 1e6
