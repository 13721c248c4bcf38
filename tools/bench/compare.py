"""Times a suite with polykern and with its peers, one after the other. Prints a Markdown table and draws a chart.

usage: python3 tools/bench/compare.py cpu    (needs OpenBLAS; builds the C++ peer)
       python3 tools/bench/compare.py gpu    (needs CuPy and PyTorch)

gpu.js takes part if Node.js finds it: `npm install gpu.js@2.24.1` (for the gpu sizes, `webgpu` too) and set NODE_PATH.
A ratio is the peer's time over polykern's: above 1, polykern is faster.
"""
import argparse
import json
import shutil
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

from chart import chart

HERE = Path(__file__).resolve().parent
NATIVE_PEERS = {"suite": "peer_native", "siblings": "peer_siblings", "operations": "peer_operations"}

Measurement = dict[str, Any]
Times = dict[str, dict[str, float]]  # By kernel, and then by who ran it.


def output_of(*command: object) -> str:
    words = [str(word) for word in command]
    print(" ".join(words), file=sys.stderr)
    try:
        return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout
    except subprocess.CalledProcessError as error:
        sys.exit(f"{error.stdout}compare.py: {error}")
    except OSError as error:
        sys.exit(f"compare.py: {error}")


def measure(*command: object) -> list[Measurement]:
    """Runs a program that prints one JSON line a measurement. polykern fails if a result is wrong."""
    lines = [json.loads(line) for line in output_of(*command).splitlines()]
    for line in lines:
        if "error" in line:
            print(f"compare.py: {line['kernel']}: {line['error']}", file=sys.stderr)
    return [line for line in lines if "error" not in line]


def has_gpujs() -> bool:
    probe = ["node", "-e", "require.resolve('gpu.js')"]
    return shutil.which("node") is not None and subprocess.run(probe, capture_output=True).returncode == 0


def measure_gpujs(size: str, suite: Path) -> list[Measurement]:
    if has_gpujs():
        return measure("node", HERE / "peer_gpujs.js", suite, "webasm" if size == "cpu" else "webgpu", size)
    print("compare.py: gpu.js is not installed, and is left out", file=sys.stderr)
    return []


def measure_peers(size: str, name: str, build: Path) -> list[Measurement]:
    suite = HERE / f"{name}.json"
    found = [] if name == "operations" else measure_gpujs(size, suite)
    if size == "gpu":
        return measure(sys.executable, HERE / "peer_cuda.py", name if name == "operations" else suite) + found
    output_of("cmake", "--build", build, "--target", NATIVE_PEERS[name])
    return measure(build / "bin" / NATIVE_PEERS[name]) + found


def measure_polykern(size: str, name: str, build: Path, backend: str) -> list[Measurement]:
    if name == "operations":
        return measure(build / "bin" / "polykern-operations", size, backend)
    return measure(build / "bin" / "polykern", "bench", HERE / f"{name}.json", "--json", "--size", size,
                   "--backend", backend)


def label(measurement: Measurement) -> str:
    return f"{Path(measurement['kernel']).stem} {measurement['n']}"


def ratios_of(ours: dict[str, float], theirs: Times) -> Times:
    """With the geometric mean for each peer that ran every kernel."""
    ratios = {kernel: {peer: ms / own for peer, ms in theirs.get(kernel, {}).items()} for kernel, own in ours.items()}
    rows = list(ratios.values())
    ratios["geometric mean"] = {peer: statistics.geometric_mean(row[peer] for row in rows)
                                for peer in rows[0] if all(peer in row for row in rows)}
    return ratios


def table(ours: list[Measurement], theirs: Times, ratios: Times) -> str:
    peers = list(dict.fromkeys(peer for row in ratios.values() for peer in row))
    rows = [["Kernel and n", "First call, ms", "polykern, ms", *(f"{peer}, ms (ratio)" for peer in peers)]]
    rows.append(["---"] * len(rows[0]))
    for own in ours:
        kernel = label(own)
        rows.append([kernel, f"{own['first_ms']:.0f}", f"{own['ms']:.4g}",
                     *(f"{theirs[kernel][peer]:.4g} ({ratios[kernel][peer]:.2f})" if peer in ratios[kernel] else ""
                       for peer in peers)])
    means = ratios["geometric mean"]
    rows.append(["geometric mean", "", "", *(f"({means[peer]:.2f})" if peer in means else "" for peer in peers)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("size", choices=["cpu", "gpu"], help="the suite's sizes, and with them the peers")
    parser.add_argument("--suite", choices=NATIVE_PEERS, default="suite",
                        help="suite.json, siblings.json, or the ready-made operations")
    parser.add_argument("--backend", help="default: cpu for the cpu sizes, vulkan for the gpu ones")
    parser.add_argument("--build", type=Path, default=HERE.parents[1] / "build", help="the build directory")
    parser.add_argument("--chart", type=Path, help="default: SUITE-BACKEND.svg in the build directory")
    options = parser.parse_args()
    backend = options.backend or ("cpu" if options.size == "cpu" else "vulkan")

    theirs: Times = {}
    for other in measure_peers(options.size, options.suite, options.build):
        theirs.setdefault(label(other), {})[other["peer"]] = other["ms"]
    ours = measure_polykern(options.size, options.suite, options.build, backend)
    ratios = ratios_of({label(own): own["ms"] for own in ours}, theirs)
    print(table(ours, theirs, ratios))

    path = options.chart or options.build / f"{options.suite}-{backend}.svg"
    path.write_text(chart(f"Speed of polykern's {backend} backend, as a multiple of each peer's", ratios), "utf-8")
    print(f"compare.py: the chart is {path}", file=sys.stderr)


if __name__ == "__main__":
    main()
