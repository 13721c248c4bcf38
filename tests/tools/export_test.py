"""polykern export, for the targets that need no GPU driver's compiler."""
import json
import os
import re
import subprocess
from pathlib import Path
from typing import Any

import numpy as np

from command import CommandTest

CASES = Path(__file__).resolve().parents[1] / "conformance"
COMPILER = os.environ.get("CXX", "c++")


def float_literals(values: Any) -> str:
    return ", ".join(repr(float(value)).replace("inf", "INFINITY").replace("nan", "NAN")
                     for value in np.ravel(np.array(values, dtype=object)))


def is_plain(case: Any) -> bool:
    """Whether the command line can say it, and its call in C++ is a list of float arrays."""
    return ("expect" in case and not {"functions", "map"} & set(case) and set(case["settings"]) == {"output"}
            and all(isinstance(value, list) and value for value in case.get("args", [])))


class Export(CommandTest):
    def export(self, source: str, target: str, *options: str) -> str:
        return self.succeed("export", *self.kernel(source)[1:], "--target", target, *options)

    def test_the_ir_is_printed_or_written(self) -> None:
        text = self.export("a => Math.sqrt(a[this.thread.x])", "ir", "--arg", "[1, 4]")
        self.assertIn("= sqrt %", text)
        self.assertEqual(self.export("a => Math.sqrt(a[this.thread.x])", "ir", "--arg", "[1, 4]", "-o", "k.txt"), "")
        self.assertEqual(Path("k.txt").read_text(), text)

    def test_the_assembly_assembles(self) -> None:
        self.export("a => Math.sqrt(a[this.thread.x])", "asm", "--arg", str(list(range(40))), "-o", "k.s")
        self.assertIn("sqrt", Path("k.s").read_text())
        subprocess.run(["llvm-mc-19", "--filetype=null", "k.s"], check=True)

    def test_bad_input_leaves_no_file(self) -> None:
        command = ["export", *self.kernel("() => oops")[1:], "--output", "1", "-o", "k.txt"]
        self.refuse([*command, "--target", "ir"], "oops")
        self.refuse(command, "--target", status=2)
        self.kernel("() => 1")
        self.refuse([*command, "--target", "cuda"], "the known ones are ir, cpp")

    def test_cpp_changes_a_writable_argument(self) -> None:
        source = """a => {
          Atomics.add(a, 0, 100); Atomics.max(a, 1, this.thread.x);
          Atomics.compareExchange(a, 2, 256 + this.thread.x, 9);
          a[this.thread.x + 3] = Atomics.xor(a, 9, 1) + 7;
        }"""
        text = self.export(source, "cpp", "--output", "3", "--writable", "a",
                           "--arg", '{"dtype": "u8", "shape": [4], "data": [0, 0, 0, 0]}')
        Path("main.cpp").write_text(text + """int main() {
          std::uint8_t a[] = {0, 1, 2, 3, 4};
          polykern_kernel(a);
          return !(a[0] == 44 && a[1] == 2 && a[2] == 9 && a[3] == 7 && a[4] == 4);
        }""")
        subprocess.run([COMPILER, "-std=c++17", "main.cpp", "-o", "main"], check=True)
        subprocess.run(["./main"], check=True)

    def test_cpp_gives_the_results_of_the_conformance_cases_without_polykern(self) -> None:
        cases = [case for name in ["math", "numbers", "operators", "statements", "out_of_range", "arrays"]
                 for case in json.loads((CASES / f"{name}.json").read_text()) if is_plain(case)]
        self.assertGreater(len(cases), 100)
        prelude, functions, calls = "", [], []
        for number, case in enumerate(cases):
            arguments = case.get("args", [])
            text = self.export(case["source"], "cpp", "--output", "x".join(map(str, case["settings"]["output"])),
                               *(f"--arg={json.dumps(value)}" for value in arguments))
            prelude, function = re.split("(?=bool polykern_kernel)", text)
            functions.append(function.replace("polykern_kernel", f"kernel{number}"))
            inputs = "".join(f"Floats{{{float_literals(value)}}}.data(), " for value in arguments)
            calls.append(f"{{ Floats out({np.size(case['expect'])}); kernel{number}({inputs}out.data()); "
                         'for (float v : out) std::printf("%.9g ", v); std::puts(""); }')
        Path("all.cpp").write_text("\n".join([prelude, "#include <cstdio>", "using Floats = std::vector<float>;",
                                              *functions, "int main() {", *calls, "}"]))
        subprocess.run([COMPILER, "-std=c++17", "-Wno-narrowing", "all.cpp", "-o", "all"], check=True)
        lines = subprocess.run(["./all"], check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
        for case, line in zip(cases, lines, strict=True):
            tolerance = case.get("tolerance", 0)
            with np.errstate(over="ignore"):
                expected = np.array(case["expect"], dtype=object).astype(float).astype(np.float32).ravel()
            np.testing.assert_allclose(np.array(line.split(), dtype=np.float32), expected, rtol=tolerance,
                                       atol=tolerance, err_msg=case["name"])
