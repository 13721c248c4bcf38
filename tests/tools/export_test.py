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

    def test_cpp_computes_in_the_default_floating_point_mode_and_restores_the_callers(self) -> None:
        text = self.export("a => a[this.thread.x] / a[2]", "cpp", "--output", "2", "--arg", "[1.5, 2.5, 3.5]")
        Path("main.cpp").write_text(text + """int main() {
          const float a[] = {1, 3e38f, 0.3f}, nearest = 1 / 0.3f;
          float out[2];
          std::fesetround(FE_UPWARD);
          feenableexcept(FE_OVERFLOW);
          polykern_kernel(a, out);
          return !(out[0] == nearest && std::isinf(out[1]) && std::fegetround() == FE_UPWARD
                   && fegetexcept() == FE_OVERFLOW && !std::fetestexcept(FE_ALL_EXCEPT));
        }""")
        subprocess.run([COMPILER, "-std=c++17", "-O2", "main.cpp", "-o", "main"], check=True)
        subprocess.run(["./main"], check=True)

    def test_cpp_keeps_a_difference_of_equal_products_0_when_it_is_optimised(self) -> None:
        text = self.export("(x, y) => x * x - y * y", "cpp", "--output", "1", "--arg", "0.1", "--arg", "0.1")
        Path("main.cpp").write_text(text + """int main() {
          volatile float x = 0.1F, y = 0.1F;
          float difference = 1;
          polykern_kernel(x, y, &difference);
          return difference != 0;
        }""")
        subprocess.run([COMPILER, "-std=c++17", "-O2", "-march=native", "main.cpp", "-o", "main"], check=True)
        subprocess.run(["./main"], check=True)

    def test_cpp_gives_the_results_of_the_conformance_cases_without_polykern(self) -> None:
        cases = [case for name in ["math", "numbers", "operators", "statements", "out_of_range", "arrays"]
                 for case in json.loads((CASES / f"{name}.json").read_text()) if is_plain(case)]
        self.assertGreater(len(cases), 100)
        prelude, functions, calls, types = "", [], [], []
        for number, case in enumerate(cases):
            arguments = case.get("args", [])
            text = self.export(case["source"], "cpp", "--output", "x".join(map(str, case["settings"]["output"])),
                               *(f"--arg={json.dumps(value)}" for value in arguments))
            prelude, function = re.split("(?=bool polykern_kernel)", text)
            functions.append(function.replace("polykern_kernel", f"kernel{number}"))
            inputs = "".join(f"Floats{{{float_literals(value)}}}.data(), " for value in arguments)
            types.append(re.findall(r"([\w:]+)\* out0", function)[0])
            calls.append(f"{{ std::vector<{types[-1]}> out({np.size(case['expect'])}); "
                         f"kernel{number}({inputs}out.data()); "
                         'for (double v : out) std::printf("%.17g ", v); std::puts(""); }')
        Path("all.cpp").write_text("\n".join([prelude, "#include <cstdio>", "using Floats = std::vector<float>;",
                                              *functions, "int main() {", *calls, "}"]))
        subprocess.run([COMPILER, "-std=c++17", "-Wno-narrowing", "all.cpp", "-o", "all"], check=True)
        lines = subprocess.run(["./all"], check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
        for case, line, result_type in zip(cases, lines, types, strict=True):
            dtype = "float32" if result_type == "float" else "float64"
            tolerance = case.get("tolerance", 0)
            with np.errstate(over="ignore"):
                expected = np.array(case["expect"], dtype=object).astype(float).astype(dtype).ravel()
            np.testing.assert_allclose(np.array(line.split(), dtype=dtype), expected, rtol=tolerance,
                                       atol=tolerance, err_msg=case["name"])
