"""The code that the benchmark kernels export, against the copies in snapshots/.

A change that is meant to alter that code rewrites the copies with POLYKERN_UPDATE_SNAPSHOTS=1, so its diff shows how.
"""
import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from command import CommandTest

SNAPSHOTS = Path(__file__).resolve().parent / "snapshots"
SUITE = Path(__file__).resolve().parents[2] / "tools/bench/suite.json"
# One target for each emitter. The others pass through SPIRV-Cross or LLVM, whose text changes with their version.
TARGETS = ["ir", "cpp", "glsl", "essl100"]
# Nobody would read a diff of these, at thousands of lines each.
TOO_LONG = {"convolve.essl100.txt", "options.essl100.txt"}


def export_options(entry: Any) -> list[str]:
    """The command line for an entry of the suite. An array is a file of zeros, since only its shape counts."""
    n = entry["n"]["cpu"]

    def sizes(shape: list[Any]) -> list[int]:
        return [n if size == "n" else size for size in shape]

    options = [str(SUITE.parent / entry["kernel"]), "--const", f"n={n}",
               "--output", "x".join(map(str, sizes(entry["output"])))]
    for number, argument in enumerate(entry["args"]):
        if isinstance(argument, dict):
            np.save(f"{number}.npy", np.zeros(sizes(argument["random"]), np.float32))
            argument = f"{number}.npy"
        options += ["--arg", str(argument)]
    return options


class Snapshots(CommandTest):
    maxDiff = 4000

    def test_the_exported_code_is_unchanged(self) -> None:
        for entry in json.loads(SUITE.read_text()):
            options = export_options(entry)
            for target in TARGETS:
                snapshot = SNAPSHOTS / f"{Path(entry['kernel']).stem}.{target}.txt"
                if snapshot.name in TOO_LONG:
                    continue
                with self.subTest(snapshot.name):
                    code = self.succeed("export", *options, "--target", target)
                    if os.environ.get("POLYKERN_UPDATE_SNAPSHOTS"):
                        snapshot.write_text(code)
                    self.assertEqual(code.splitlines(), snapshot.read_text().splitlines())
