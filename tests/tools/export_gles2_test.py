"""polykern export, for the targets of the gles2 backend."""
import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np

from command import CommandTest

COMPILER = os.environ.get("CXX", "c++")
COLLATZ = """function (starts) {
  let steps = 0;
  for (let n = starts[this.thread.x]; n > 1; steps++) n = n % 2 ? 3 * n + 1 : n / 2;
  return steps;
}"""


class ExportGles2(CommandTest):
    def export(self, source: str, target: str, *options: str) -> str:
        return self.succeed("export", *self.kernel(source)[1:], "--target", target, *options)

    def run_alone(self, source: str, options: list[str], main: str) -> str:
        """Compiles the exported file with this body of a main function, and gives what that prints."""
        text = self.export(source, "standalone", *options)
        Path("alone.cpp").write_text(f"{text}#include <cstdio>\nint main() {{ {main} }}\n")
        subprocess.run([COMPILER, "-std=c++17", "-Wall", "-Wextra", "-Werror", "alone.cpp", "-o", "alone", "-lEGL",
                        "-lGLESv2"], check=True)
        return subprocess.run(["./alone"], check=True, stdout=subprocess.PIPE, text=True).stdout

    def test_the_shader_keeps_to_webgl_1_and_says_how_to_bind_it(self) -> None:
        text = self.export(COLLATZ, "essl100", "--arg", json.dumps(list(range(20))), "-o", "k.frag")
        self.assertEqual(text, "")
        limits = subprocess.run(["glslangValidator", "-c"], check=True, stdout=subprocess.PIPE, text=True).stdout
        Path("webgl1.conf").write_text(re.sub(r"(Loops|Indexing) 1", r"\1 0", limits))
        subprocess.run(["glslangValidator", "webgl1.conf", "k.frag"], check=True, stdout=subprocess.PIPE)
        comment = Path("k.frag").read_text().split("#version 100")[0]
        self.assertIn("tensor0: input 0, f32 in 8 x 3 texels", comment)
        self.assertIn("checking = 1", comment)

    def test_standalone_runs_on_other_values_than_it_was_exported_with(self) -> None:
        source = "(a, k, n) => [a[this.thread.y][2 - this.thread.x] * k, (n >>> this.thread.x) & 1023, 1 / a[0][0]]"
        printed = self.run_alone(source, ["--arg=[[1, 1, 1], [1, 1, 1]]", "--arg=0.5", "--arg=7"], """
            const float a[] = {-0.0f, 1.5f, 3e30f, 4, -5, 0.1f};
            float out[18];
            for (int call = 0; call < 2; ++call) if (!polykern_kernel(a, 2.5f, -123456789, out)) return 1;
            for (float v : out) std::printf("%.9g ", v);""")
        a = np.array([[-0.0, 1.5, 3e30], [4, -5, 0.1]], dtype=np.float32)
        expected = [[a[y, 2 - x] * np.float32(2.5), ((2**32 - 123456789) >> x) & 1023, -np.inf]
                    for y in range(2) for x in range(3)]
        np.testing.assert_array_equal(np.array(printed.split(), dtype=np.float32), np.ravel(expected))

    def test_standalone_reports_a_loop_that_does_not_finish(self) -> None:
        printed = self.run_alone(COLLATZ, ["--arg=[1, 1]"], """
            const float ending[] = {27, 6}, endless[] = {27, INFINITY};
            std::int64_t out[2];
            const bool finished = polykern_kernel(ending, out);
            std::printf("%d %d %d ", finished, int(out[0]), int(out[1]));
            std::printf("%d", polykern_kernel(endless, out));""")
        self.assertEqual(printed, "1 111 8 0")

    def test_standalone_computes_beyond_32_bits(self) -> None:
        printed = self.run_alone("s => (s * 16807) % 2147483647 % 1000000", ["--arg=5", "--output=1"], """
            float out[1];
            if (polykern_kernel(282475249, out)) std::printf("%.0f", out[0]);""")
        self.assertEqual(int(printed), 282475249 * 16807 % 2147483647 % 1000000)

    def test_standalone_takes_and_gives_64_bits(self) -> None:
        printed = self.run_alone("(t, n) => t / n", ["--arg=5000000000", "--arg=5", "--output=1"], """
            double out[1];
            if (polykern_kernel(-6000000006, 2, out)) std::printf("%.0f", out[0]);""")
        self.assertEqual(printed, "-3000000003")

    def test_a_kernel_that_needs_doubles_is_declined(self) -> None:
        command = [*self.kernel("n => n / 3")[1:], "--precision", "double"]
        self.refuse(["export", *command, "--output", "9", "--arg", "5", "--target", "essl100"], "ESSL 1.00 lacks")
