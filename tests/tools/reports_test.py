"""What info, bench, the benchmarks and the demo report."""
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any
from unittest import mock

from PIL import Image  # type: ignore[import]

from command import BACKENDS, BIN, CommandTest

SUITE = Path(__file__).resolve().parents[2] / "tools" / "bench"


class Info(CommandTest):
    def test_every_backend_is_listed_and_the_option_wins_over_the_variable(self) -> None:
        info = json.loads(self.succeed("info", "--json", "--backend", "cpu"))
        self.assertEqual(info["selected"], "cpu")
        self.assertLessEqual(set(BACKENDS), {backend["name"] for backend in info["backends"] if backend["usable"]})
        self.assertEqual(self.succeed("info").splitlines()[-1], "selected: reference:0")

    def test_an_unusable_backend_has_a_reason(self) -> None:
        Path("libpolykern_broken.so").write_text("not a library")
        process = self.start("info", "--json", env={**os.environ, "POLYKERN_PLUGIN_PATH": os.getcwd()})
        (broken,) = (backend for backend in json.loads(process.stdout)["backends"] if backend["name"] == "broken")
        self.assertEqual((process.returncode, broken["usable"]), (0, False))
        self.assertNotEqual(broken["reason"], "")


class Bench(CommandTest):
    def setUp(self) -> None:
        super().setUp()
        # The command lists every device with its caches off, and would probe the GL backends each time.
        environment = mock.patch.dict(os.environ, {"__EGL_VENDOR_LIBRARY_FILENAMES": "none"})
        environment.start()
        self.addCleanup(environment.stop)
        shutil.copytree(SUITE, "suite")
        full_size = json.loads((SUITE / "suite.json").read_text())
        self.entries: list[Any] = [{**entry, "n": {"cpu": 37, "gpu": 70}} for entry in full_size]

    def suite(self) -> list[str]:
        Path("suite/suite.json").write_text(json.dumps(self.entries))
        return ["bench", "suite/suite.json"]

    def measure(self, *options: str) -> list[Any]:
        return [json.loads(line) for line in self.succeed(*self.suite(), "--json", *options).splitlines()]

    def test_every_kernel_of_the_suite_is_timed_and_checked(self) -> None:
        for backend in ["cpu", "vulkan"]:
            lines = self.measure("--backend", backend, "--size", "gpu")
            self.assertEqual([(line["kernel"], line["backend"], line["n"], line["checked"]) for line in lines],
                             [(entry["kernel"], backend, 70, True) for entry in self.entries])
            self.assertTrue(all(line["ms"] > 0 and line["first_ms"] > 0 for line in lines))

    def test_only_picks_kernels_and_the_size_follows_the_backend(self) -> None:
        self.assertEqual([(line["kernel"], line["n"]) for line in self.measure("--only", "rowsum,saxpy.js")],
                         [("saxpy.js", 37), ("rowsum.js", 37)])
        self.assertRegex(self.succeed(*self.suite(), "--only", "saxpy"), r"checked\nsaxpy.js +reference +37 .* yes\n$")
        self.refuse([*self.suite(), "--only", "sapxy"], "sapxy")

    def test_steps_feed_the_result_back_and_a_failure_spares_the_other_kernels(self) -> None:
        Path("suite/pairs.js").write_text("a => [a[this.thread.x] + 1, 0]")
        pairs = {"kernel": "pairs.js", "n": {"cpu": 5}, "output": ["n"], "args": [{"random": ["n"]}]}
        self.entries = [{**pairs, "steps": 2}, pairs]
        process = self.start(*self.suite(), "--json")
        self.assertEqual((process.returncode, json.loads(process.stdout)["checked"]), (1, True))
        self.assertIn("pairs.js", process.stderr)

    def test_a_fault_in_the_suite_is_refused_before_anything_runs(self) -> None:
        first = self.entries[0]
        for key, value, mention in [("stpes", 2, "stpes"), ("kernel", "absent.js", "absent.js"),
                                    ("output", ["m"], '"m"'), ("n", {"cpu": 0}, "found 0")]:
            self.entries = [first, {**first, key: value}]
            self.refuse(self.suite(), mention)


class Jobs(CommandTest):
    def test_a_job_is_timed_as_a_pipeline_and_checked_against_its_plain_calls(self) -> None:
        names = ["harris", "softmax-log", "cosine"]
        jobs = subprocess.check_output([sys.executable, "-B", SUITE / "jobs/jobs.py", "cpu", *names, "--n", "37"])
        output = subprocess.check_output([BIN / "polykern-jobs", "--brief", "--backend", "cpu"], input=jobs)
        lines = [json.loads(line) for line in output.splitlines()]
        self.assertEqual([(line["job"], line["n"], line["agree"]) for line in lines],
                         [(name, 37, True) for name in names])
        self.assertTrue(all(line["ms"] > 0 and line["launches"] > 0 for line in lines))


class Everyday(CommandTest):
    def test_kernels_of_each_form_agree_with_their_loops_in_cpp(self) -> None:
        names = ["deposit", "resize", "rotate", "audio", "spelling", "skewed_rows", "column_scan"]
        command = [SUITE / "everyday/compare_everyday.py", "cpu", *names, "--build", BIN.parent, "--seconds", "0"]
        table = subprocess.check_output([sys.executable, "-B", *map(str, command)], text=True)
        self.assertEqual([row.split(" | ")[0][2:] for row in table.splitlines()[2:]], [*names, "geometric mean"])


class Demo(CommandTest):
    def test_it_draws_a_picture_and_checks_a_product_on_each_backend(self) -> None:
        del os.environ["POLYKERN_BACKEND"]
        output = subprocess.run([BIN / "polykern-demo"], check=True, stdout=subprocess.PIPE, text=True).stdout
        self.assertIn(str(Path("polykern-demo.png").resolve()), output)
        with Image.open("polykern-demo.png") as picture:
            self.assertGreater(len(set(picture.getdata())), 1000)
        for backend in BACKENDS:
            self.assertRegex(output, rf"\n{backend} +[\d.]+ +[\d.]+  yes")
