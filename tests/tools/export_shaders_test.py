"""polykern export, for the shading languages of vulkan and gl. Debian has no compiler for Metal's."""
import json
import re
import subprocess

from command import CommandTest

MATRIX = json.dumps([[1.5] * 64] * 64)
PRODUCT = ["""(a, b, scale) => {
  let sum = 0;
  for (let k = 0; k < 64; k++) sum += a[this.thread.y][k] * b[k][this.thread.x];
  return sum * scale;
}""", "--arg", MATRIX, "--arg", MATRIX, "--arg", "0.5"]
MIXED = ["""(a, n) => {
  const seen = new Float32Array(40);
  let v = a[this.thread.x];
  while (v > n) { v /= 3; seen[Math.clz32(v)] += v % 2.5; }
  return [Math.pow(v, a[0]), Math.atan2(seen[n], v), Math.min(v, NaN), 1, Infinity];
}""", "--arg", "[1, 200, 3000]", "--arg", "2"]

VALIDATORS = {
    "spirv": ["spirv-val", "--target-env", "vulkan1.1"],
    "glsl": ["glslangValidator", "--quiet", "-V", "-S", "comp"],
    "essl310": ["glslangValidator", "--quiet", "-S", "comp"],
    "essl300": ["glslangValidator", "--quiet", "-S", "frag"],
    "hlsl": ["glslangValidator", "--quiet", "-V", "-D", "-e", "main", "-S", "comp"],
}


class ExportShaders(CommandTest):
    def command(self, sample: list[str], target: str) -> list[str]:
        return ["export", *self.kernel(sample[0])[1:], *sample[1:], "--target", target]

    def test_outside_validators_accept_them(self) -> None:
        for sample in [PRODUCT, MIXED]:
            for target, validator in VALIDATORS.items():
                with self.subTest(target=target):
                    self.succeed(*self.command(sample, target), "-o", "shader")
                    subprocess.run([*validator, "shader"], check=True)

    def test_the_comment_names_each_binding_that_the_code_has(self) -> None:
        for target, binding in [("glsl", r"binding = (\d)"), ("essl310", r"binding = (\d)"),
                                ("msl", r"\[\[buffer\((\d)\)\]\]"), ("hlsl", r"register\([tu](\d)\)")]:
            with self.subTest(target=target):
                text = self.succeed(*self.command(PRODUCT, target))
                self.assertIn("//   1: input 1, f32[64][64]\n//   2: output 0, f32[1][64][64]\n", text)
                self.assertEqual(set(re.findall(r"^//   (\d):", text, re.MULTILINE)), set(re.findall(binding, text)))
                self.assertRegex(text, r"// Set \w+\[\d\] to the bits of scalar 0 \(f32\)")
                self.assertRegex(text, r"// Dispatch \d+ x \d+ x 1 groups of \d+ x 1 x 1")

    def test_a_fragment_shader_names_its_draw_buffers(self) -> None:
        text = self.succeed(*self.command(MIXED, "essl300"))
        self.assertTrue(text.startswith("#version 300 es\n//"))
        self.assertIn("draw buffer 1: output 0, f32[1][1][3][5], in runs of 5; layer 1", text)
        self.assertEqual(re.findall(r"layout\(location = (\d)\) out", text), ["0", "1"])

    def test_only_vulkan_takes_doubles_and_needs_64_bit_integers(self) -> None:
        lehmer = ["s => (s * 16807) % 2147483647", "--arg", "282475249", "--output", "1"]
        self.assertIn("It needs 64-bit integers", self.succeed(*self.command(lehmer, "glsl")))
        for target in ["essl300", "essl310", "msl", "hlsl"]:
            self.assertNotIn("64_t", self.succeed(*self.command(lehmer, target)))
            self.refuse(self.command([*lehmer, "--precision", "double"], target), "64")
