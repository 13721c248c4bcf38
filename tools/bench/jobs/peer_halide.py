"""Times image jobs in Halide 14, under two autoschedulers and a schedule by hand. Prints a JSON line for each.

It needs Debian's python3-halide and libhalide14-0-dev, and leaves out the jobs that it has no version of. Only the
input has a border, and not each stage, which favours Halide a little. So results are compared away from the edges.
"""
import argparse
import glob
import json
import os
from pathlib import Path
from typing import Any, Callable, Iterable

import halide as hl  # type: ignore[import]
import numpy as np

from images import SOBEL, Bilateral, Harris, Unsharp, square
from job import Array, Kind, agrees, along, median_ms, uniform
from jobs import add_choices, choose, size_of

Func = Any
Stages = tuple[Func, list[Func]]  # The result, and the stages that the schedule by hand keeps in a sliding window.
x, y, yi = (hl.Var(name) for name in ("x", "y", "yi"))
MARGIN = 16


def stage(value: Any) -> Func:
    result = hl.Func()
    result[x, y] = value
    return result


def add(terms: Iterable[Any]) -> Any:
    first, *rest = terms
    return sum(rest, first)


def harris(kind: Harris, a: Func) -> Stages:
    gx = stage(add(w * (a[x + 1, y + j] - a[x - 1, y + j]) for j, w in SOBEL) * 0.125)
    gy = stage(add(w * (a[x + i, y + 1] - a[x + i, y - 1]) for i, w in SOBEL) * 0.125)
    products = [stage(p[x, y] * q[x, y]) for p, q in ((gx, gx), (gy, gy), (gx, gy))]
    xx, yy, xy = (add(p[x + i, y + j] for j, i in square(kind.radius)) for p in products)
    return stage(xx * yy - xy * xy - hl.f32(0.04) * (xx + yy) * (xx + yy)), [gx, gy]


def unsharp(kind: Unsharp, a: Func) -> Stages:
    weights = [hl.f32(w) for w in uniform(np.arange(2 * kind.radius + 1), 2).tolist()]

    def blur(image: Func, axis: int) -> Any:
        taps = [along(axis, 2, i) for i in range(-kind.radius, kind.radius + 1)]
        return add(w * image[x + i, y + j] for w, (j, i) in zip(weights, taps))
    first = stage(blur(a, kind.axes[0]))
    return stage(2 * a[x, y] - blur(first, kind.axes[1])), [first]


def bilateral(kind: Bilateral, a: Func) -> Stages:
    taps = [(a[x + i, y + j], (i * i + j * j) / 8) for j, i in square(kind.radius)]
    weights = [hl.exp(hl.f32(-far) - 10 * (v - a[x, y]) * (v - a[x, y])) for v, far in taps]
    return stage(add(w * v for w, (v, _) in zip(weights, taps)) / add(weights)), []


VERSIONS: dict[type, Callable[[Any, Func], Stages]] = {Harris: harris, Unsharp: unsharp, Bilateral: bilateral}


def measure(kind: Kind, n: int, schedule: str, brief: bool) -> tuple[float, Array]:
    source = hl.ImageParam(hl.Float(32), 2)
    clamps = getattr(kind, "border", "zero") == "clamp"
    bordered = hl.BoundaryConditions.repeat_edge(source) if clamps else \
        hl.BoundaryConditions.constant_exterior(source, 0.0)
    result, stages = VERSIONS[type(kind)](kind, bordered)
    pipeline, target = hl.Pipeline(result), hl.get_host_target()
    if schedule == "hand":
        result.split(y, y, yi, 64).parallel(y).vectorize(x, 16)
        for inner in stages:
            inner.store_at(result, y).compute_at(result, yi).vectorize(x, 16)
    else:
        source.set_estimates([(0, n), (0, n)])
        result.set_estimates([(0, n), (0, n)])
        pipeline.auto_schedule(schedule, target, hl.MachineParams(len(os.sched_getaffinity(0)), 16 << 20, 40))
    # Halide's first axis is the innermost.
    pixels, numbers = uniform(np.arange(n * n), 1).astype("f4").reshape(n, n), np.empty((n, n), "f4")
    source.set(hl.Buffer(pixels.T))
    output = hl.Buffer(numbers.T)
    pipeline.compile_jit(target)
    return median_ms(lambda: pipeline.realize(output), brief), numbers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_choices(parser)
    parser.add_argument("--brief", action="store_true")
    parser.add_argument("--results", type=Path, help="the folder of polykern's results, to compare with")
    options = parser.parse_intermixed_args()
    for plugin in ("adams2019", "mullapudi2016"):
        hl.load_plugin(glob.glob(f"/usr/lib/*/halide14/libautoschedule_{plugin}.so")[0])
    for job in choose(options.jobs):
        n = size_of(job, options)
        if type(job.kind) not in VERSIONS or job.kind.inputs(n)["a"] != [n, n]:
            continue
        runs = [measure(job.kind, n, schedule, options.brief) for schedule in ("Adams2019", "Mullapudi2016", "hand")]
        ms, numbers = min(runs, key=lambda run: run[0])
        line = {"job": job.name, "n": n, "ms": round(ms, 4)}
        if options.results:
            ours = np.fromfile(options.results / job.name, "f4").reshape(n, n)
            inside = (slice(MARGIN, -MARGIN),) * 2
            line["agree"] = agrees(ours[inside], numbers[inside])
        print(json.dumps(line), flush=True)


if __name__ == "__main__":
    main()
