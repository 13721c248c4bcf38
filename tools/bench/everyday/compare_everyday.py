"""Times everyday kernels beside the same kernels in plain C++ or CUDA, compares the results, and prints a table.

usage: python3 compare_everyday.py cpu [KERNEL...]    (one core against one core; needs NumPy and g++)
       python3 compare_everyday.py gpu [KERNEL...]    (needs CuPy, and PyTorch for the operations)

A KERNEL is a name, or a module such as `graphs`. A ratio is the peer's time over polykern's: above 1, polykern is
faster.
"""
import argparse
import importlib
import os
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from call import BENCHMARKS, PIXEL, Array, Call
from runners import Cpp, Cuda, Polykern, Runner, Torch

KINDS = ["particles", "resampling", "tables", "graphs", "rays", "pictures", "integers", "irregular"]


def agree(call: Call, ours: Array, theirs: Array) -> bool:
    """Integers must be equal. Rounding moves fractions a little, and in a few cells it flips a branch."""
    exact = all(np.asarray(array).dtype.kind in "iu" for array in (ours, *call.arguments.values()))
    ours, theirs = ((array.view("u1") if array.dtype == PIXEL else array).ravel() for array in (ours, theirs))
    if exact:
        return bool(np.array_equal(ours, theirs))
    slack = {"f": 1e-3 * abs(theirs).mean(), "u": 1 if ours.itemsize == 1 else 0, "i": 0}[ours.dtype.kind]
    return bool(np.mean(np.maximum(ours, theirs) - np.minimum(ours, theirs) <= slack) >= 0.995)


def best_ms(runners: list[Runner], calls: int, seconds: float) -> list[float]:
    """The runners take turns, so that a disturbance of the machine meets them all."""
    times: list[list[float]] = [[] for _ in runners]
    while len(times[0]) < 2 or np.sum(times) < seconds:
        for runner, own in zip(runners, times):
            runner.run(1)  # Its data returns to the cache.
            start = time.perf_counter()
            runner.run(calls)
            own.append(time.perf_counter() - start)
    return [1e3 * min(own) / calls for own in times]


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("size", choices=["cpu", "gpu"], help="the kernels' sizes, and with them the peer")
    parser.add_argument("kernels", nargs="*", metavar="KERNEL", help="default: all")
    parser.add_argument("--backend", help="default: cpu for the cpu sizes, vulkan for the gpu ones")
    parser.add_argument("--option", action="append", default=[], metavar="NAME=VALUE", help="of the backend")
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[3] / "build")
    parser.add_argument("--seconds", type=float, default=0.1, help="how long to time each kernel and its peer")
    parser.add_argument("--show", action="store_true", help="only prints each kernel in both languages")
    options = parser.parse_intermixed_args()
    for kind in KINDS:
        importlib.import_module(kind)
    if unknown := set(options.kernels) - {*KINDS, *BENCHMARKS}:
        parser.error(f"there is no kernel {min(unknown)}")
    options.kernels = [name for name, benchmark in BENCHMARKS.items()
                       if not options.kernels or {name, benchmark.make.__module__} & {*options.kernels}]
    options.backend = options.backend or {"cpu": "cpu", "gpu": "vulkan"}[options.size]
    options.option = ({"threads": "1"} if options.backend == "cpu" else {}) | dict(
        option.split("=", 1) for option in options.option)
    return options


def make(name: str, size: str) -> Call:
    return BENCHMARKS[name].make(BENCHMARKS[name].sizes[size])


def prepare(name: str, options: argparse.Namespace) -> list[Runner]:
    """polykern and its peer, or nothing if either fails."""
    call = make(name, options.size)
    try:
        ours = Polykern(call, options.build, options.backend, options.option)
    except RuntimeError as error:
        print(f"{name}: {error}", file=sys.stderr)
        return []
    peer = Cpp(call) if options.size == "cpu" else Torch(call) if call.library else Cuda(call)
    if agree(call, ours.result, peer.result):
        return [ours, peer]
    print(f"{name}: the results differ", file=sys.stderr)
    return []


def main() -> int:
    options = parse()
    if options.show:
        for call in (make(name, options.size) for name in options.kernels):
            print(call.javascript(), call.c(), sep="\n\n")
        return 0
    print("| Kernel | polykern, ms | Peer, ms | Ratio |\n| --- | --- | --- | --- |")
    ratios = []
    cores = os.cpu_count() or 1
    for first in range(0, len(options.kernels), cores):
        names = options.kernels[first:first + cores]
        with ThreadPoolExecutor() as pool:
            prepared = zip(names, pool.map(lambda name: prepare(name, options), names))
        sound = {name: runners for name, runners in prepared if runners}
        calls = 10 if options.size == "gpu" else 1
        if options.size == "gpu" and sound:
            best_ms(next(iter(sound.values())), calls, 0.4)  # An idle GPU lowers its clock.
        for name, runners in sound.items():
            ours, theirs = best_ms(runners, calls, options.seconds)
            ratios.append(theirs / ours)
            print(f"| {name} | {ours:.3g} | {theirs:.3g} | {theirs / ours:.2f} |", flush=True)
    if ratios:
        print(f"| geometric mean | | | {statistics.geometric_mean(ratios):.2f} |")
    return 0 if len(ratios) == len(options.kernels) else 1


if __name__ == "__main__":
    sys.exit(main())
