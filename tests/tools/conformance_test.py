"""polykern conformance passes what is right, and nothing else."""
import json
import os
from pathlib import Path
from typing import Any

from command import BACKENDS, BIN, CommandTest

COUNT: dict[str, Any] = {"name": "It counts.", "source": "() => this.thread.x + this.thread.y",
                         "settings": {"output": [2, 2]}, "args": [], "expect": [[0, 1], [1, 2]]}
MISSPELT: dict[str, Any] = {"name": "It is refused.", "source": "function () {\n  return oops + innocent;\n}",
                            "settings": {"output": [1]}, "args": [], "error": {"mentions": ["OOPS"], "line": 2}}


def single(body: str, expect: Any, **more: Any) -> dict[str, Any]:
    return {**COUNT, "source": f"function () {{ {body}; }}", "settings": {"output": [1]}, "expect": expect, **more}


class Conformance(CommandTest):
    def cases(self, *cases: Any) -> list[str]:
        Path("cases.json").write_text(json.dumps(cases))
        return ["conformance", "cases.json"]

    def assert_passes(self, case: Any) -> None:
        self.assertEqual(self.succeed(*self.cases(case)).splitlines()[-1], "reference: 1 passed, 0 failed, 0 declined")

    def assert_fails(self, case: Any, detail: str, backend: str = "reference") -> None:
        process = self.start(*self.cases(case), "--backend", backend)
        self.assertEqual(process.returncode, 1)
        self.assertIn(case["name"], process.stdout)
        self.assertIn(detail, process.stdout)
        self.assertEqual(process.stdout.splitlines()[-1], f"{backend}: 0 passed, 1 failed, 0 declined")

    def test_every_usable_backend_gets_a_line(self) -> None:
        del os.environ["POLYKERN_BACKEND"]
        lines = self.succeed(*self.cases(COUNT, MISSPELT)).splitlines()
        self.assertLessEqual({f"{backend}: 2 passed, 0 failed, 0 declined" for backend in BACKENDS}, set(lines))

    def test_the_table_has_a_row_for_each_file_and_a_column_for_each_backend(self) -> None:
        Path("more.json").write_text(json.dumps([COUNT, single("return 1", [2])]))
        process = self.start(*self.cases(COUNT), "more.json", "--backend", "reference,cpu")
        self.assertEqual(process.stdout.splitlines()[:3], ["passed       reference       cpu",
                                                           "cases.json   1/1             1/1",
                                                           "more.json    1/2, 1 FAILED   1/2, 1 FAILED"])

    def test_a_backend_gets_its_options(self) -> None:
        self.refuse([*self.cases(COUNT), "--option", "reference.colour=red"], "unknown option 'colour'")
        self.refuse([*self.cases(COUNT), "--option", "colour=red"], "BACKEND.NAME", status=2)

    def test_the_first_wrong_cell_is_shown(self) -> None:
        self.assert_fails({**COUNT, "expect": [[0, 1], [5, 6]]}, "result[1][0] is 1, expected 5")

    def test_the_right_numbers_in_the_wrong_shape_fail(self) -> None:
        self.assert_fails({**COUNT, "expect": [0, 1, 1, 2]}, "shape [2, 2], expected [4]")

    def test_without_a_tolerance_the_nearest_float32_alone_passes(self) -> None:
        self.assert_passes(single("return 0.1", [0.1]))
        self.assert_fails(single("return 0.1", [0.10000001]), "expected 0.10000001")

    def test_a_tolerance_is_relative_and_does_not_excuse_nan_or_infinity(self) -> None:
        self.assert_passes(single("return 1000", [1009], tolerance=0.01))
        for got, want in [("1000", 1011), ("NaN", 1), ("1", "NaN"), ("1", "Infinity"), ("-Infinity", "Infinity")]:
            self.assert_fails(single(f"return {got}", [want], tolerance=0.01), "result[0] is")

    def test_a_colour_may_be_off_by_one_and_no_more(self) -> None:
        settings = {"output": [1, 1], "graphical": True}
        self.assert_passes(single("this.color(1, 0, 0)", [[[254, 1, 0, 255]]], settings=settings))
        self.assert_fails(single("this.color(1, 0, 0)", [[[255, 2, 0, 255]]], settings=settings), "[0][0][1] is 0")

    def test_each_output_of_a_map_is_compared(self) -> None:
        case = single("return f() + 1", {"result": [3], "kept": [9]}, map={"kept": "function f() { return 2; }"})
        self.assert_fails(case, "kept[0] is 2, expected 9")

    def test_a_refusal_must_happen_with_the_words_and_the_line(self) -> None:
        self.assert_passes(MISSPELT)
        self.assert_fails({**MISSPELT, "source": "() => 1"}, "must be refused")
        self.assert_fails({**MISSPELT, "error": {"mentions": ["oops"], "line": 1}}, "does not point at line 1")
        self.assert_fails({**MISSPELT, "error": {"mentions": ["innocent"]}}, "does not mention 'innocent'")
        self.assert_fails({**COUNT, "source": MISSPELT["source"]}, "refused")

    def test_a_decline_fails_unless_the_case_allows_it(self) -> None:
        # Lavapipe cuts this loop short.
        devices = next(backend["devices"] for backend in json.loads(self.succeed("info", "--json"))["backends"]
                       if backend["name"] == "vulkan")
        lavapipe = f"vulkan:{[device['name'].startswith('llvmpipe') for device in devices].index(True)}"
        case = {**COUNT, "source": "n => { let left = n[0], count = 0; for (; left > 0; left -= 1 + count % 2) count++;"
                " return count; }", "settings": {"output": [1]}, "args": [[300000]], "expect": [200000]}
        self.assert_fails({**case, "mayDecline": ["gl"]}, "does not allow", lavapipe)
        lines = self.succeed(*self.cases({**case, "mayDecline": ["vulkan"]}), "--backend", lavapipe).splitlines()
        self.assertEqual(lines[1], "cases.json   0/1, 1 declined")
        self.assertEqual(lines[-1], f"{lavapipe}: 0 passed, 0 failed, 1 declined")

    def test_a_device_may_decline_only_for_a_feature_that_the_case_needs_and_it_lacks(self) -> None:
        case = {**COUNT, "source": "a => a[0] + a[1] + a[2]", "settings": {"output": [1]}, "args": [[1] * 99],
                "expect": [3]}
        small = ["--backend", "vulkan", "--option", "vulkan.buffer_bytes=128"]
        for needs, f64, status in [(["f64"], 0, 0), (["f64"], 1, 1), (["scatter"], 0, 1)]:
            process = self.start(*self.cases({**case, "needs": needs}), *small, "--option", f"vulkan.f64={f64}")
            self.assertEqual(process.returncode, status, process.stdout + process.stderr)
            self.assertIn(f"0 passed, {status} failed, {1 - status} declined", process.stdout)

    def test_a_bug_in_a_backend_fails_even_where_it_may_decline(self) -> None:
        environment = {**os.environ, "POLYKERN_PLUGIN_PATH": str(BIN.parent / "tests" / "faults")}
        for fault, status in [("declined", 0), ("bug", 1)]:
            process = self.start(*self.cases({**COUNT, "mayDecline": ["faulty"]}), "--backend", "faulty:0",
                                 "--option", f"faulty.fault={fault}", "--option", "faulty.at=1", env=environment)
            self.assertEqual(process.returncode, status, process.stdout + process.stderr)
            self.assertEqual("internal error: injected" in process.stdout, fault == "bug")

    def test_a_backend_that_is_named_but_unusable_is_an_error(self) -> None:
        no_driver = {**os.environ, "VK_ICD_FILENAMES": "absent.json", "VK_DRIVER_FILES": "absent.json"}
        self.refuse([*self.cases({**COUNT, "mayDecline": ["vulkan"]}), "--backend", "vulkan"],
                    "no allowed backend", env=no_driver)

    def test_a_fault_in_the_file_is_an_error_of_the_file(self) -> None:
        self.refuse(self.cases(), "no entries")
        for case, mention in [({**COUNT, "tolerence": 1}, "entry 2: unknown key 'tolerence'"),
                              ({**COUNT, "settings": {"output": [2, 2], "grafical": True}}, "grafical"),
                              ({**MISSPELT, "error": {"mention": ["x"]}}, "unknown key 'mention'"),
                              ({**COUNT, "error": {}}, "either"), ({**COUNT, "expect": [[0, 1], [1]]}, "ragged"),
                              ({**COUNT, "needs": ["luck"]}, "feature 'luck'"),
                              ({**COUNT, "source": 5}, "must be string"), (5, "expected an object")]:
            self.refuse(self.cases(COUNT, case), mention)

    def test_json_has_the_counts_and_the_failures(self) -> None:
        process = self.start(*self.cases(COUNT, single("return 1", [2])), "--json")
        self.assertEqual(json.loads(process.stdout), {"backends": [{
            "name": "reference", "passed": 1, "failed": 1, "declined": 0, "declines": [],
            "failures": [{"file": "cases.json", "name": "It counts.", "detail": "result[0] is 1, expected 2"}]}]})
