"""polykern run: its main job on each backend, and what it does with bad input."""
import os
import pty
import resource
import subprocess
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose
from PIL import Image  # type: ignore[import]

from command import BACKENDS, BIN, CommandTest

PRODUCT = """function (a, b) {
  let sum = 0;
  for (let k = 0; k < b.length; k++) sum += a[this.thread.y][k] * b[k][this.thread.x];
  return sum;
}"""
SLOPE = """function (image) {
  const { x, y } = this.thread;
  return Math.hypot(image[y][x + 1].r - image[y][x - 1].r, image[y + 1][x].r - image[y - 1][x].r);
}"""
COUNT = "() => this.thread.x"


class MainJob(CommandTest):
    def test_a_writable_argument_is_printed_or_written(self) -> None:
        keys = np.random.default_rng(2).integers(0, 5, 100).astype(np.uint8)
        np.save("keys.npy", keys)
        np.save("bins.npy", np.ones(5, np.uint32))
        count = "(keys, bins) => { Atomics.add(bins, keys[this.thread.x], 1); }"
        printed = self.compute(count, "--arg", "keys.npy", "--arg", "[0, 0, 0, 0, 0]", "--writable", "bins")
        self.assertEqual(printed, {"result": [0] * 100, "bins": list(np.bincount(keys))})
        self.compute(count, "--arg", "keys.npy", "--arg", "bins.npy", "--writable", "bins=bins.npy")
        self.assertEqual(list(np.load("bins.npy")), list(np.bincount(keys) + 1))
        arguments = [*self.kernel(count), "--arg", "keys.npy", "--arg", "bins.npy", "--writable"]
        self.refuse([*arguments, "bins=bins.txt"], "bins.txt")
        self.refuse([*arguments, "bin"], "'bin'")

    def test_matrices_saved_by_numpy_multiply_as_in_numpy(self) -> None:
        random = np.random.default_rng(1)
        a, b = random.normal(size=(67, 45)), random.normal(size=(83, 45)).astype(np.float32).T
        np.save("a.npy", a)
        np.save("b.npy", b)
        for backend in BACKENDS:
            with self.subTest(backend):
                self.succeed(*self.kernel(PRODUCT), "--output", "83x67", "--arg", "a.npy", "--arg", "b.npy",
                             "--precision", "single", "--backend", backend, "-o", "c.npy")
                assert_allclose(np.load("c.npy"), a @ b, atol=1e-4)

    def test_the_edges_of_a_picture_are_those_that_numpy_finds(self) -> None:
        grey = np.random.default_rng(2).integers(0, 256, (45, 67), dtype=np.uint8)
        Image.fromarray(grey).save("a.png")
        padded = np.pad(grey[::-1] / 255, 1)
        expected = np.hypot(padded[1:-1, 2:] - padded[1:-1, :-2], padded[2:, 1:-1] - padded[:-2, 1:-1])
        for backend in BACKENDS:
            with self.subTest(backend):
                assert_allclose(self.compute(SLOPE, "--arg", "a.png", "--backend", backend), expected, atol=1e-5)


class Options(CommandTest):
    def test_arguments_may_be_negative_and_keep_their_order(self) -> None:
        self.assertEqual(self.compute("(a, b, c, d) => [a, b[1], c, d]", "--output", "1", "--arg", "-2.5", "--arg",
                                      "[1,2]", "--arg=true", "--arg", "-Infinity"), [[-2.5, 2, 1, "-Infinity"]])

    def test_constants_are_literals_or_files(self) -> None:
        np.save("w.npy", np.array([1.5, 2.5]))
        self.assertEqual(self.compute("() => this.constants.w[this.thread.x] * this.constants.k[1]", "--output", "2",
                                      "--const", "w=w.npy", "--const", "k=[0,-2]"), [-3, -5])

    def test_the_size_is_that_of_the_first_array_argument(self) -> None:
        self.assertEqual(self.compute("(k, a, b) => k", "--arg", "7", "--arg", "[[1,2,3],[4,5,6]]", "--arg", "[1]"),
                         [[7, 7, 7], [7, 7, 7]])

    def test_wrong_usage_gives_status_2(self) -> None:
        run = self.kernel(COUNT)
        self.refuse([], "Usage", status=2)
        for arguments, mention in [(["launch"], "launch"), (["run"], "kernel"),
                                   ([*run, "--fast"], "--fast"), ([*run, "--arg"], "--arg"),
                                   ([*run, "--const", "n"], "NAME=VALUE"),
                                   ([*run, "--const", "n=1", "--const", "n=2"], "twice"),
                                   *(([*run, "--output", size], "WxH")
                                     for size in ["4x", "4,4", "1x1x1x1x1x1", "2.5"])]:
            with self.subTest(arguments):
                self.refuse(arguments, mention, status=2)

    def test_a_long_run_shows_progress_on_a_terminal(self) -> None:
        os.mkfifo("slow.json")
        screen, terminal = pty.openpty()
        with subprocess.Popen([BIN / "polykern", *self.kernel("n => n"), "--output", "1", "--arg", "slow.json"],
                              stdout=subprocess.PIPE, stderr=terminal) as process:
            os.close(terminal)
            with open("slow.json", "w", encoding="utf-8") as pipe, open(screen, "rb", buffering=0) as shown:
                self.assertIn(b"reading the inputs", shown.read(100))
                pipe.write("7")
            self.assertEqual(process.communicate()[0], b"[7]\n")


class BadInput(CommandTest):
    def test_each_mistake_is_named_and_leaves_the_old_result(self) -> None:
        Path("old.json").write_text("[1]")
        for source, options, mention in [
            ("function () {\n  return oops;\n}", ["--output", "2"], "return oops;"),
            ("grid => grid[0][0]", ["--output", "2", "--arg", "[[1,2],[3]]"], "grid"),
            ("(a, gain) => gain", ["--arg", "[1]"], "gain"),
            ("a => a[0]", ["--arg", "absent.npy"], "cannot read absent.npy"),
            (COUNT, ["--output", "4x0"], "output"),
            (COUNT, ["--const", "n=4"], "output"),
            (COUNT, ["--output", "2", "--backend", "abacus"], "reference"),
        ]:
            with self.subTest(mention):
                self.refuse([*self.kernel(source), *options, "-o", "old.json"], mention)

    def test_a_kernel_file_that_cannot_be_read_is_named(self) -> None:
        self.refuse(["run", "absent.js"], "cannot read absent.js")
        self.refuse(["run", "."], "directory")

    def test_a_result_that_cannot_be_written_is_an_error(self) -> None:
        os.mkdir("folder.json")
        for name, mention in [("absent/a.json", "absent/a.json"), ("folder.json", "regular file"),
                              ("a.gif", ".png"), ("a.png", "not a picture")]:
            self.refuse([*self.kernel(COUNT), "--output", "2", "-o", name], mention)

    def test_a_write_that_fails_half_way_leaves_the_old_file(self) -> None:
        def limit_file_size() -> None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

        Path("old.npy").write_text("precious")
        self.refuse([*self.kernel(COUNT), "--output", "10000", "-o", "old.npy"], "cannot write old.npy",
                    preexec_fn=limit_file_size)

    def test_a_run_that_fails_changes_no_file(self) -> None:
        np.save("a.npy", [1, 2])
        run = [*self.kernel("a => { a[this.thread.x] = 7; }"), "--arg", "a.npy", "--writable", "a=a.npy"]
        for name in ["absent/out.npy", "out.png"]:
            self.refuse([*run, "-o", name], name)
        for name in ["./a.npy", str(Path("a.npy").resolve())]:
            self.refuse([*run, "-o", name], "named twice")
        reader, writer = os.pipe()
        os.close(reader)
        with open("/dev/full", "wb") as full, open(writer, "wb") as broken:
            for output in [full, broken]:
                self.refuse(run, "standard output", stdout=output)

    def test_no_output_replaces_the_kernel(self) -> None:
        run = [*self.kernel("a => 0"), "--arg", "[1]"]
        Path("link.json").symlink_to("kernel.js")
        for arguments in [[*run, "-o", "link.json"], [*run, "--writable", "a=link.json"],
                          ["export", *run[1:], "--target", "ir", "-o", "./kernel.js"]]:
            self.refuse(arguments, "the kernel's source")

    def test_a_full_standard_output_is_an_error(self) -> None:
        with open("/dev/full", "w", encoding="utf-8") as full:
            self.refuse([*self.kernel(COUNT), "--output", "2"], "standard output", stdout=full)

    def test_replacing_a_file_keeps_its_permissions_and_links_to_it(self) -> None:
        Path("real.json").touch(0o600)
        Path("link.json").symlink_to("real.json")
        self.succeed(*self.kernel(COUNT), "--output", "2", "-o", "link.json")
        self.assertEqual((Path("real.json").read_text(), Path("real.json").stat().st_mode & 0o777), ("[0,1]\n", 0o600))
