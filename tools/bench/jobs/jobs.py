"""Writes whole jobs as JSON, one a line, for polykern-jobs. Each is written as a user would first write it.

usage: python3 tools/bench/jobs/jobs.py gpu 'softmax*' jacobi | build/bin/polykern-jobs --brief
"""
import argparse
import json
from fnmatch import fnmatch

from convolutions import Layer
from images import Bilateral, Harris, Pyramid, TopHat, Unsharp
from job import Job
from products import Attention, Cosine, Nearest, Training
from rows import Fft, Hadamard, LayerNorm, Rescale, RmsNorm, Softmax
from solvers import DenseGradients, Gradients, Jacobi, Waves

MAIN = [
    Job("harris", Harris(), 2000, 6000),
    Job("unsharp", Unsharp(), 3000, 8000),
    Job("bilateral", Bilateral(), 1000, 4000),
    Job("softmax", Softmax(), 4000, 32000),
    Job("layernorm", LayerNorm(), 10000, 64000),
    Job("attention", Attention(), 1024, 4096),
    Job("layer", Layer(), 112, 896),
    Job("training", Training(), 256, 1024),
    Job("nearest", Nearest(), 50000, 1000000),
    Job("gradients", Gradients(), 1000, 3000),
    Job("jacobi", Jacobi(), 3000, 6000),
    Job("fft", Fft(), 2000, 32000),
]

# The same kinds with other radii, row lengths, operators, borders, ranks and loop orders, mostly at odd sizes.
SIBLINGS = [
    Job("harris-wide", Harris(radius=2, columns_first=True), 1999, 5999),
    Job("harris-clamped", Harris(border="clamp"), 2001, 6001),
    Job("unsharp-narrow", Unsharp(radius=1, axes=(0, 1)), 2999, 7999),
    Job("unsharp-wide", Unsharp(radius=7), 2501, 7001),
    Job("unsharp-clamped", Unsharp(radius=2, border="clamp"), 3001, 8001),
    Job("unsharp-3d", Unsharp(radius=2, axes=(2, 1, 0)), 201, 401),
    Job("tophat", TopHat(), 2001, 6001),
    Job("pyramid", Pyramid(), 1501, 4001),
    Job("bilateral-narrow", Bilateral(radius=1), 1501, 5001),
    Job("softmax-short", Softmax(length=50), 160001, 1280001),
    Job("softmax-log", Softmax(length=1001, logarithm=True), 8001, 64001),
    Job("softmax-long", Softmax(length=50257), 161, 1301),
    Job("softmax-columns", Softmax(length=300, columns=True), 27001, 216001),
    Job("layernorm-odd", LayerNorm(length=1531), 5001, 32001),
    Job("layernorm-short", LayerNorm(length=96), 80001, 512001),
    Job("rmsnorm", RmsNorm(), 2001, 16001),
    Job("rescale", Rescale(), 24001, 192001),
    Job("attention-odd", Attention(heads=5, depth=40), 1201, 5001),
    Job("attention-causal", Attention(heads=4, depth=128, causal=True), 1024, 4096),
    Job("training-odd", Training(features=601, hidden=301, classes=7), 251, 1001),
    Job("nearest-3d", Nearest(centres=1001, depth=3, reduction="greatest"), 30001, 300001),
    Job("nearest-manhattan", Nearest(centres=100, depth=19, manhattan=True), 100001, 1000001),
    Job("nearest-density", Nearest(centres=500, depth=16, reduction="density", columns=True), 30001, 500001),
    Job("cosine", Cosine(), 3001, 8001),
    Job("gradients-3d", Gradients(rank=3), 101, 209),
    Job("gradients-dense", DenseGradients(), 2048, 8192),
    Job("gradients-dense-odd", DenseGradients(), 1001, 3001),
    Job("jacobi-clamped", Jacobi(border="clamp", iterations=37), 2999, 5999),
    Job("jacobi-wrapped", Jacobi(border="wrap", iterations=50), 2001, 5001),
    Job("jacobi-wide", Jacobi(radius=2, iterations=30), 3001, 6001),
    Job("jacobi-1d", Jacobi(rank=1, iterations=50), 9000001, 36000001),
    Job("jacobi-3d", Jacobi(rank=3, iterations=30), 201, 331),
    Job("waves", Waves(), 2501, 5001),
    Job("fft-short", Fft(levels=7), 16001, 256001),
    Job("fft-long", Fft(levels=12), 501, 8001),
    Job("hadamard", Hadamard(), 8001, 128001),
]

LAYERS = [
    Job("layer-strided", Layer(filters=128, stride=2, order="jic"), 160, 896),
    Job("layer-last", Layer(channels_last=True, order="jic"), 112, 896),
    Job("layer-last-strided", Layer(filters=128, stride=2, channels_last=True, order="jic"), 160, 896),
    Job("layer-skips", Layer(order="jic", border="skip"), 112, 896),
    Job("layer-selects", Layer(channels=48, filters=96, channels_last=True, border="select"), 101, 701),
    Job("layer-odd", Layer(channels=37, filters=75, window=5, order="icj"), 91, 601),
    Job("layer-dilated", Layer(dilation=2, batch=3), 65, 513),
    Job("layer-batch", Layer(channels=128, filters=128, batch=64), 7, 56),
    Job("layer-deep", Layer(channels=512, filters=512, batch=8, channels_last=True), 7, 28),
    Job("layer-first", Layer(channels=3, window=7, stride=2, batch=4), 224, 1120),
    Job("layer-grouped", Layer(channels=128, filters=128, groups=4), 112, 896),
    Job("layer-last-grouped", Layer(channels=128, filters=128, groups=4, channels_last=True), 112, 896),
    Job("layer-pointwise", Layer(channels=256, filters=128, window=1, batch=2), 80, 600),
    Job("layer-last-pointwise", Layer(channels=256, filters=128, window=1, batch=2, channels_last=True), 80, 600),
    Job("layer-depthwise", Layer(channels=128, filters=128, groups=128, batch=16), 56, 168),
    Job("layer-depthwise-strided", Layer(channels=96, filters=96, groups=96, stride=2, window=5, batch=16), 56, 224),
    Job("layer-last-depthwise", Layer(channels=128, filters=128, groups=128, batch=16, channels_last=True), 56, 168),
]
GROUPS = {"main": MAIN, "siblings": SIBLINGS, "layers": LAYERS,
          "expressions": [job for job in MAIN + SIBLINGS if job.kind.expressions()]}


def choose(patterns: list[str]) -> list[Job]:
    """The jobs that these names, patterns or groups select."""
    every = MAIN + SIBLINGS + LAYERS
    chosen: list[Job] = []
    for pattern in patterns or ["main"]:
        found = GROUPS.get(pattern) or [job for job in every if fnmatch(job.name, pattern)]
        if not found:
            raise SystemExit(f"no job is called {pattern}; there are {', '.join(job.name for job in every)}")
        chosen += [job for job in found if job not in chosen]
    return chosen


def add_choices(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("size", choices=["cpu", "gpu"], help="the kind of machine that the sizes suit")
    parser.add_argument("jobs", nargs="*", help=f"names, patterns like 'fft*', or {', '.join(GROUPS)} (default: main)")
    parser.add_argument("--n", type=int, help="another size for every job")


def size_of(job: Job, options: argparse.Namespace) -> int:
    return int(options.n or getattr(job, options.size))


def calls_per_wait(options: argparse.Namespace) -> int:
    """A GPU is given several calls at a time, so that the wait counts for little."""
    return 5 if options.size == "gpu" else 1


def to_json(job: Job, options: argparse.Namespace) -> str:
    n = size_of(job, options)
    inputs = [{"name": name, "shape": shape} for name, shape in job.kind.inputs(n).items()]
    return json.dumps({"job": job.name, "n": n, "calls_per_wait": calls_per_wait(options), "inputs": inputs,
                       "steps": job.kind.steps(n), "iterations": job.kind.iterations,
                       "expressions": job.kind.expressions()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_choices(parser)
    options = parser.parse_intermixed_args()
    for job in choose(options.jobs):
        print(to_json(job, options))


if __name__ == "__main__":
    main()
