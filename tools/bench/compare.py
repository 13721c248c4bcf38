"""Times the suite with polykern and with a peer, one after the other, and prints a Markdown table.

usage: python3 tools/bench/compare.py cpu    (needs `ninja -C build peer_native`)
       python3 tools/bench/compare.py gpu    (needs CuPy and PyTorch)

A ratio is the peer's time over polykern's: above 1, polykern is faster.
"""
import argparse
import json
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
SUITE = HERE / "suite.json"

Measurement = dict[str, Any]


def measure(command: list[str]) -> list[Measurement]:
    """Runs a program that prints one JSON line a measurement. polykern fails if a result is wrong."""
    try:
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"compare.py: {error}")
    return [json.loads(line) for line in output.splitlines()]


def table(ours: list[Measurement], theirs: list[Measurement], peer: str) -> str:
    rows = [["Kernel", "n", "polykern, ms", f"{peer}, ms", "Ratio", "Library, ms", "Ratio to library"], ["---"] * 7]
    ratios = []
    for own in ours:
        rivals = {other["peer"]: other["ms"] for other in theirs
                  if (other["kernel"], other["n"]) == (own["kernel"], own["n"])}
        plain = rivals.pop(peer)
        ratios.append(plain / own["ms"])
        rows.append([Path(own["kernel"]).stem, str(own["n"]), f"{own['ms']:.4g}", f"{plain:.4g}", f"{ratios[-1]:.2f}",
                     ", ".join(f"{ms:.4g} ({library})" for library, ms in rivals.items()),
                     ", ".join(f"{ms / own['ms']:.2f}" for ms in rivals.values())])
    rows.append(["Geometric mean", "", "", "", f"{statistics.geometric_mean(ratios):.2f}", "", ""])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("size", choices=["cpu", "gpu"], help="the suite's sizes, and with them the peer")
    parser.add_argument("--backend", help="default: cpu for the cpu sizes, vulkan for the gpu ones")
    parser.add_argument("--bin", type=Path, default=HERE.parents[1] / "build" / "bin", help="the built programs")
    options = parser.parse_args()

    if options.size == "cpu":
        backend, peer, command = "cpu", "C++ as written", [str(options.bin / "peer_native")]
    else:
        backend, peer, command = "vulkan", "CUDA as written", [sys.executable, str(HERE / "peer_cuda.py"), str(SUITE)]
    theirs = measure(command)
    ours = measure([str(options.bin / "polykern"), "bench", str(SUITE), "--json", "--size", options.size,
                    "--backend", options.backend or backend])
    print(table(ours, theirs, peer))


if __name__ == "__main__":
    main()
