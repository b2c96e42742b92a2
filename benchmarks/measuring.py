"""Timing a call beside its peer, and weighing its memory."""

import gc
import os
import platform
import threading
import time
from importlib.metadata import version

import psutil


def seconds(call, budget=1.0, most=200):
    """The fastest of as many runs as fit in the budget, and of two at least unless one is far over it."""
    times = []
    while not times or (len(times) < most and sum(times) < (10 if len(times) == 1 else 1) * budget):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def side_by_side(ours, theirs, budget=0.5):
    """Both times, taken in turns so that the machine's moods touch both. Ours is compiled first."""
    ours()
    first, other = seconds(ours, budget / 2, 1000), seconds(theirs, budget, 1000)
    return min(first, seconds(ours, budget / 2, 1000)), other


def peak_megabytes(call):
    """How far the process's resident memory rises during a call, its result included."""
    gc.collect()
    process, done = psutil.Process(), threading.Event()
    readings = [process.memory_info().rss]

    def watch():
        while not done.wait(0.002):
            readings.append(process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        result = call()
        readings.append(process.memory_info().rss)
        del result
    finally:
        done.set()
        watcher.join()
    return (max(readings) - readings[0]) / 2**20


def print_setting(*packages):
    """The machine and the versions that the figures belong to."""
    versions = ", ".join(f"{name} {version(name)}" for name in ("tallybayes", "numba", *packages))
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, {versions}\n")


def print_row(*cells):
    """A row of a Markdown table."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*cells):
    print_row(*cells)
    print_row(*["---"] * len(cells))


def spelled(seconds):
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"


def ratio(ours, theirs):
    return f"{theirs / ours:,.{1 if theirs / ours < 100 else 0}f}x"
