"""Times whole jobs with polykern and with its peers, checks each result against theirs, and prints a Markdown table.

usage: python3 tools/bench/jobs/compare_jobs.py cpu    (needs PyTorch; Halide takes part if Debian's Python has it)
       python3 tools/bench/jobs/compare_jobs.py gpu    (needs PyTorch with CUDA)

A ratio is the peer's time over the pipeline's: above 1, polykern is faster.
"""
import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import peer_torch
from job import Job, agrees
from jobs import add_choices, calls_per_wait, choose, size_of, to_json

HERE = Path(__file__).resolve().parent
HALIDE_PYTHON = "/usr/bin/python3"
# Without these, glibc gives PyTorch's large temporaries back to the system, and each call faults their pages in.
ALLOCATOR = {"MALLOC_TRIM_THRESHOLD_": "4000000000", "MALLOC_MMAP_THRESHOLD_": "4000000000"}


def report_of(command: list[object], text: str = "") -> dict[str, Any]:
    """The JSON line that a program prints for one job, if any. Halide's autoschedulers print other lines too."""
    done = subprocess.run([str(word) for word in command], input=text, capture_output=True, text=True)
    reports: list[dict[str, Any]] = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
    if done.returncode != 0 and not reports:
        sys.exit(f"{done.stderr}compare_jobs.py: {command[0]} failed")
    return reports[0] if reports else {}


def has_halide() -> bool:
    probe = [HALIDE_PYTHON, "-c", "import halide"]
    return Path(HALIDE_PYTHON).exists() and subprocess.run(probe, capture_output=True).returncode == 0


def measure(job: Job, options: argparse.Namespace, peers: list[str], folder: Path) -> dict[str, Any]:
    """polykern's report, with each peer's time added."""
    n = size_of(job, options)
    shared = ["--results", folder, *["--brief"] * options.brief]
    backend = options.backend or ("cpu" if options.size == "cpu" else "vulkan")
    report = report_of([options.program, "--backend", backend, "--calls", "time", *shared,
                        *(word for option in options.option for word in ("--option", option))], to_json(job, options))
    expected, times = peer_torch.measure(job.kind, n, "cpu" if options.size == "cpu" else "cuda",
                                         "torch.compile" in peers, calls_per_wait(options), options.brief)
    report["agree"] &= agrees(np.fromfile(folder / job.name, "f4"), expected.ravel())
    if "Halide" in peers and (halide := report_of([HALIDE_PYTHON, "-B", HERE / "peer_halide.py", "cpu", job.name,
                                                   "--n", n, *shared])):
        times["Halide"] = halide["ms"]
        report["agree"] &= halide["agree"]
    return report | times


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_choices(parser)
    parser.add_argument("--backend", help="default: cpu for the cpu sizes, vulkan for the gpu ones")
    parser.add_argument("--option", action="append", default=[], metavar="BACKEND.KEY=VALUE")
    parser.add_argument("--program", default=HERE.parents[2] / "build/bin/polykern-jobs")
    parser.add_argument("--brief", action="store_true", help="time everything for 0.2 s, in place of 1.2 s")
    parser.add_argument("--eager-only", action="store_true", help="leave out torch.compile, which takes long to start")
    options = parser.parse_intermixed_args()
    if options.size == "cpu" and not ALLOCATOR.keys() <= os.environ.keys():
        os.execve(sys.executable, sys.orig_argv, ALLOCATOR | dict(os.environ))
    jobs = choose(options.jobs)
    peers = ["PyTorch"] if options.eager_only else ["PyTorch", "torch.compile"]
    if options.size == "cpu" and has_halide():
        peers.append("Halide")

    titles = ["Job", "n", "Launches", "First call, ms", "Pipeline, ms",
              *(f"{name}, ms (ratio)" for name in ("Plain calls", *peers)), "Ratio to the fastest peer"]
    print_row(*titles)
    print_row(*["---"] * len(titles))
    ratios, wrong = [], []
    for job in jobs:
        with tempfile.TemporaryDirectory() as folder:
            report = measure(job, options, peers, Path(folder))
        ratios.append(min(report[peer] for peer in peers if peer in report) / report["ms"])
        wrong += [job.name] * (not report["agree"])
        print_row(job.name, *(report[key] for key in ("n", "launches", "first_ms", "ms")),
                  *(f"{report[key]:.4g} ({report[key] / report['ms']:.2f})" if key in report else ""
                    for key in ("calls_ms", *peers)), f"{ratios[-1]:.2f}" if report["agree"] else "wrong result")
    print_row("geometric mean", *[""] * (len(titles) - 2), f"{statistics.geometric_mean(ratios):.2f}")
    if wrong:
        sys.exit(f"compare_jobs.py: the results differ for {', '.join(wrong)}")


if __name__ == "__main__":
    main()
