"""Kernel files, JSON, and NumPy's files, which are read as NumPy reads them, and the other way round."""
import itertools
import json
import struct
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.testing import assert_array_equal
from PIL import Image  # type: ignore[import]

from command import CommandTest

COPY_LIST = "a => a[this.thread.x]"
COPY_CUBE = "a => a[this.thread.z][this.thread.y][this.thread.x]"
CUBE = np.arange(24).reshape(2, 3, 4)


class KernelFiles(CommandTest):
    def test_a_kernel_is_found_however_a_module_holds_it(self) -> None:
        function = "function (a) {\n  return a[this.thread.x] * 2; // twice\n}"
        named = function.replace("function ", "function twice")
        for text in [f"// Doubles.\n/* (c) é */\n{function};\n// The end", f"export default {function}",
                     f"export default {named};", "export default a => a[this.thread.x] * 2;",
                     f"'use strict';\nmodule.exports = {function};", f"export const twice = {function};",
                     f"#!/usr/bin/env node\n({function});", f"{named}\n\nmodule.exports = twice;\n",
                     f"const twice = {function}\nexport default twice"]:
            for mark, line_end in [("", "\n"), ("\ufeff", "\r\n")]:
                with self.subTest(text=text, line_end=line_end):
                    self.assertEqual(self.compute(mark + text.replace("\n", line_end), "--arg", "[1, 2]"), [2, 4])

    def test_exporting_something_else_is_refused(self) -> None:
        self.refuse(self.kernel("function one() { return 1; }\nmodule.exports = two;"), "follows the end")

    def test_a_kernel_in_utf_16_is_read(self) -> None:
        Path("wide.js").write_text("() => 7", encoding="utf-16")
        self.assertEqual(self.succeed("run", "wide.js", "--output", "1"), "[7]\n")

    def test_a_text_without_an_end_is_refused(self) -> None:
        self.refuse(["run", "/dev/zero", "--output", "1"], "longer than")


class Json(CommandTest):
    def test_literals_and_files_give_the_same_values(self) -> None:
        text = '[[1, 2.5], ["NaN", "-Infinity"]]'
        Path("a.JSON").write_bytes(b"\xef\xbb\xbf" + text.encode() + b"\r\n")
        for value in [text, "a.JSON"]:
            self.assertEqual(self.compute("a => a[this.thread.y][this.thread.x]", "--arg", value),
                             [[1, 2.5], ["NaN", "-Infinity"]])

    def test_a_whole_number_stays_exact_however_it_is_written(self) -> None:
        for value in ["16777217", "16777217.0", "1.6777217e7"]:
            self.assertEqual(self.compute("n => n % 10", "--output", "1", "--arg", value), [7])

    def held(self, value: str, *options: str) -> Any:
        """What a writable argument is."""
        self.compute("a => 0", "--output", "1", "--arg", value, "--writable", "a=held.npy", *options)
        return np.load("held.npy")

    def test_whole_arithmetic_on_an_array_is_exact(self) -> None:
        for numbers in [[255, 4097], [-16777217, 3], [2**32 - 1, 1], [2**53 - 1, 1 - 2**53], [16777217, 0.5]]:
            self.assertEqual(self.compute("a => a[this.thread.x] % 10", "--arg", str(numbers)),
                             np.fmod(np.array(numbers), 10).tolist())
        self.assertEqual(self.compute("a => a[this.thread.x] * a[this.thread.x] + 1", "--arg", "[4097, -94906265]"),
                         [4097**2 + 1, 94906265**2 + 1])

    def test_a_writable_array_is_of_floats_as_long_as_those_hold_it(self) -> None:
        for numbers, dtype in [([1, 2], "f8"), ([1, 2**24 + 1], "f8"), ([-1, 2**53 + 1], "i8"), ([2**64 - 1], "u8"),
                               ([0.5, 1e300], "f8"), ([0.5, 1e-60], "f8")]:
            assert_array_equal(self.held(str(numbers)), np.array(numbers, dtype), strict=True)
        assert_array_equal(self.held("[1, 2]", "--precision", "single"), np.array([1, 2], "f4"), strict=True)

    def rewritten(self, name: str, text: str, source: str, *options: str) -> str:
        Path(name).write_text(text)
        self.compute(source, "--output", "1", "--arg", name, "--writable", f"a={name}", *options)
        return Path(name).read_text()

    def test_a_writable_file_keeps_all_but_the_numbers_that_change(self) -> None:
        for text in ['[7, 3.141592653589793, 1700000000.5, 9007199254740993, 1e300, -0, "NaN", true]',
                     '/* 1 */ [ // "2"\n  7,\n  0.10\n]\n', '{"shape": [2], "data": [7, 2], "dtype": "u8"}']:
            for options in [(), ("--precision", "single")]:
                with self.subTest(text=text, options=options):
                    self.assertEqual(self.rewritten("a.json", text, "a => { a[0] += 1; }", *options),
                                     text.replace("7,", "8,"))

    def test_what_a_kernel_stores_in_a_text_file_is_exact(self) -> None:
        for name, form in [("a.json", "[{}]"), ("a.csv", "{}\n")]:
            for old, value, new in [(100001, "a[0] * 1001 + 1", 100101002), (16777216, "a[0] + 1", 16777217),
                                    (0.5, "16777217", 16777217), (3, "-a[0] / 2", -1.5)]:
                with self.subTest(name=name, value=value):
                    self.assertEqual(self.rewritten(name, form.format(old), f"a => {{ a[0] = {value}; }}"),
                                     form.format(new))

    def test_the_numbers_of_an_example_do_not_choose_the_types_of_exported_code(self) -> None:
        for value in ["[1, 2]", "[0.5, 16777217]"]:
            code = self.succeed("export", self.kernel(COPY_LIST)[1], "--target", "cpp", "--arg", value)
            self.assertIn("const float* in0", code)

    def test_integers_of_64_bits_are_printed_in_full(self) -> None:
        for dtype, numbers in [("i64", [-2**63, 2**63 - 1]), ("u64", [2**64 - 1, 2**53 + 1])]:
            value = json.dumps({"dtype": dtype, "shape": [2], "data": numbers})
            self.assertEqual(self.compute("a => 0", "--arg", value, "--writable", "a")["a"], numbers)

    def test_an_object_gives_a_typed_tensor(self) -> None:
        value = '{"dtype": "u32", "shape": [2], "data": [4294967295, 7]}'
        self.assertEqual(self.compute("a => a[this.thread.x] % 10", "--arg", value), [5, 7])

    def test_numbers_are_printed_in_their_shortest_form_and_whole_ones_in_full(self) -> None:
        self.assertEqual(self.succeed(*self.kernel(COPY_LIST), "--arg", '[0.1, -3, 2147483648, 1e30, "Infinity"]'),
                         '[0.1,-3,2147483648,1e+30,"Infinity"]\n')

    def test_bad_values_are_refused_with_the_cause(self) -> None:
        for value, mention in {
            "[1, 2": "parse error",
            "[1, null]": "found null",
            '["one"]': '"one"',
            "[" * 6 + "]" * 6: "more than 5 deep",
            '{"data":' * 10000 + "1" + "}" * 10000: "found an object",
            "[[1, 2], [3]]": "rows of 2 and of 1",
            "[1, [2]]": "side by side",
            "[[], 1]": "side by side",
            "[-1, 18446744073709551615]": "no type holds",
            "[1, NaN]": 'write "NaN"',
            '"' + "[" * 100 + '"': "expected a number",
            "data.csv": "data.csv",
            '{"dtype": "u8", "shape": [1], "data": [256]}': "256",
            '{"dtype": "i32", "shape": [1], "data": [1.5]}': "1.5",
            '{"dtype": "f32", "shape": [3], "data": [1]}': "[3]",
            '{"dtype": "f16", "shape": [1], "data": [1]}': "f16",
            '{"dtype": "u8", "data": [1]}': "'shape' not found",
        }.items():
            with self.subTest(value[:50]):
                self.refuse([*self.kernel(COPY_LIST), "--arg", value], mention)


class Npy(CommandTest):
    def read(self, array: Any, source: str = COPY_CUBE, version: tuple[int, int] = (1, 0)) -> Any:
        with open("a.NPY", "wb") as file:
            npy.write_array(file, array, version)  # type: ignore[no-untyped-call]
        return np.array(self.compute(source, "--arg", "a.NPY"), dtype=float)

    def test_every_type_is_read_in_both_byte_orders(self) -> None:
        for order, code in itertools.product("<>", "b1 u1 i1 u2 i2 u4 i4 u8 i8 f2 f4 f8".split()):
            with self.subTest(order + code):
                array = {"b": CUBE % 2, "u": CUBE * 11, "i": CUBE * 11 - 128, "f": CUBE / 4 - 2}[code[0]]
                assert_array_equal(self.read(array.astype(order + code)), array)

    def test_every_version_is_read_in_both_memory_orders(self) -> None:
        for version in [1, 2, 3]:
            assert_array_equal(self.read(CUBE, version=(version, 0)), CUBE)
            assert_array_equal(self.read(np.asfortranarray(CUBE), version=(version, 0)), CUBE)

    def test_every_float16_and_float64_keeps_its_value(self) -> None:
        halves = np.arange(65536, dtype=np.uint16).view(np.float16)
        assert_array_equal(self.read(halves, COPY_LIST).astype(np.float32), halves.astype(np.float32))
        doubles = np.array([0.1, 1e-300, np.pi, -np.inf])
        assert_array_equal(self.read(doubles, COPY_LIST), doubles)

    def test_single_precision_rounds_float64(self) -> None:
        np.save("a.npy", [0.1, np.pi])
        self.succeed(*self.kernel(COPY_LIST), "--arg", "a.npy", "--precision", "single", "-o", "out.npy")
        assert_array_equal(np.load("out.npy"), np.array([0.1, np.pi], np.float32), strict=True)

    def test_a_writable_file_keeps_its_type_and_its_other_numbers(self) -> None:
        run = [*self.kernel("a => { a[0] = 1; }"), "--output", "1", "--arg", "a.npy", "--writable", "a=a.npy"]
        for code, other in [("f8", np.pi), ("f4", 0.1), ("f2", -6e-8), ("i8", -2**63), ("u8", 2**64 - 1), ("i8", 5),
                            ("i1", -3), ("b1", False)]:
            with self.subTest(code):
                np.save("a.npy", np.array([0, other], code))
                self.succeed(*run)
                assert_array_equal(np.load("a.npy"), np.array([1, other], code), strict=True)

    def test_a_writable_file_widens_where_its_type_would_lose_a_number(self) -> None:
        for code, wider in [("f2", "f4"), ("b1", "u1")]:
            np.save("a.npy", np.zeros(1, code))
            self.compute("a => { a[0] = 100.03125; }", "--arg", "a.npy", "--writable", "a=a.npy")
            assert_array_equal(np.load("a.npy"), np.array([100.03125]).astype(wider), strict=True)

    def test_double_precision_keeps_every_digit_in_and_out(self) -> None:
        numbers = np.array([0.1, np.pi, 1e300, 5e-324, 2.0**53 + 2])
        np.save("a.npy", numbers.astype(">f8"))
        np.save("k.npy", 1 / 3)
        for value in ["a.npy", str(numbers.tolist())]:
            run = [*self.kernel("(a, k) => a[this.thread.x] * k + this.constants.c"), "--precision", "double",
                   "--arg", value, "--arg", "k.npy", "--const", "c=1e-60"]
            self.assertEqual(json.loads(self.succeed(*run)), (numbers * (1 / 3) + 1e-60).tolist())
            self.succeed(*run, "-o", "out.npy")
            assert_array_equal(np.load("out.npy"), numbers * (1 / 3) + 1e-60, strict=True)

    def test_large_integers_stay_exact(self) -> None:
        numbers = np.array([2**31 - 1, -2**31, 2**40 + 1])
        assert_array_equal(self.read(numbers, "a => a[this.thread.x] % 10"), [7, -8, 7])

    def test_the_integers_of_numpy_run_on_backends_without_64_bits(self) -> None:
        np.save("a.npy", np.arange(-2, 3))
        for backend in ["gl", "gles2"]:
            self.assertEqual(self.compute(COPY_LIST, "--arg", "a.npy", "--backend", backend), [-2, -1, 0, 1, 2])

    def test_rank_zero_is_a_scalar(self) -> None:
        for value, expected in [(12.5, 2.5), (2**40 + 1, 7), (True, 1)]:
            np.save("n.npy", value)
            self.assertEqual(self.compute("n => n % 10", "--output", "1", "--arg", "n.npy"), [expected])

    def test_numpy_loads_what_is_written(self) -> None:
        for size, shape in [("5", (5,)), ("5x3", (3, 5)), ("5x3x2", (2, 3, 5))]:
            self.succeed(*self.kernel("() => this.thread.x / 2"), "--output", size, "-o", "out.npy")
            result = np.load("out.npy")
            self.assertEqual((result.shape, result.dtype), (shape, np.float32))
            assert_array_equal(result, np.broadcast_to(np.arange(5) / 2, shape))

    def test_an_extension_in_upper_case_is_written_too(self) -> None:
        for name in ["out.NPY", "out.JSON", "out.PNG"]:
            self.succeed(*self.kernel("() => this.thread.x"), "--output", "2x1", "-o", name)
        with Image.open("out.PNG") as picture:
            for result in [np.load("out.NPY"), json.loads(Path("out.JSON").read_text()), np.array(picture) / 255]:
                assert_array_equal(result, [[0, 1]])

    def test_a_file_cut_anywhere_is_refused(self) -> None:
        np.save("a.npy", CUBE)
        whole = Path("a.npy").read_bytes()
        for length in [0, 5, 7, 9, 40, 127, 128, len(whole) - 1]:
            Path("a.npy").write_bytes(whole[:length])
            self.refuse([*self.kernel(COPY_CUBE), "--arg", "a.npy"], "a.npy")

    def test_a_header_that_promises_terabytes_is_refused(self) -> None:
        with open("a.npy", "wb") as file:
            header = {"descr": "<f4", "fortran_order": False, "shape": (1000000, 1000000)}
            npy.write_array_header_1_0(file, header)  # type: ignore[no-untyped-call]
        self.refuse([*self.kernel(COPY_LIST), "--arg", "a.npy"], "cut short")

    def test_types_that_are_not_real_numbers_are_refused(self) -> None:
        for array in [np.array([1j]), np.array(["text"]), np.array([None]), np.zeros(2, dtype=[("shape", "f4")])]:
            np.save("a.npy", array)
            self.refuse([*self.kernel(COPY_LIST), "--arg", "a.npy"], "not supported")


class Npz(CommandTest):
    def test_the_only_array_needs_no_name(self) -> None:
        for save in [np.savez, np.savez_compressed]:
            save("a.npz", cube=CUBE)
            assert_array_equal(self.compute(COPY_CUBE, "--arg", "a.npz"), CUBE)

    def test_one_of_several_is_picked_by_name(self) -> None:
        np.savez("a.npz", weights=[1, 2], bias=0.5)
        sums = self.compute("(w, b) => w[this.thread.x] + b", "--arg", "a.npz:weights", "--arg", "a.npz:bias")
        self.assertEqual(sums, [1.5, 2.5])
        for value in ["a.npz", "a.npz:absent"]:
            self.refuse([*self.kernel(COPY_LIST), "--arg", value], "weights, bias")

    def test_writing_an_array_keeps_the_others(self) -> None:
        np.savez_compressed("a.npz", a=[0.1, 0.2], kept=CUBE)
        run = [*self.kernel("a => { a[this.thread.x] *= 2; return 0.5; }"), "--arg", "a.npz:a", "--writable"]
        self.succeed(*run, "a=a.npz:a", "-o", "a.npz:result")
        with np.load("a.npz") as arrays:
            self.assertEqual({name: array.tolist() for name, array in arrays.items()},
                             {"a": [0.2, 0.4], "kept": CUBE.tolist(), "result": [0.5, 0.5]})
        self.refuse([*run, "a=a.npz"], "several arrays")
        self.succeed(*run, "a=new.npz")
        with np.load("new.npz") as arrays:
            assert_array_equal(arrays["arr_0"], [0.4, 0.8])

    def test_a_damaged_archive_is_refused(self) -> None:
        np.savez("a.npz", CUBE)
        whole = Path("a.npz").read_bytes()
        for damaged in [whole[:-30], whole[:250] + b"?" + whole[251:]]:
            Path("a.npz").write_bytes(damaged)
            self.refuse([*self.kernel(COPY_CUBE), "--arg", "a.npz"], "damaged")

    def test_a_size_that_is_huge_or_untrue_is_refused_before_unpacking(self) -> None:
        np.savez_compressed("a.npz", np.zeros(10**6))
        whole = Path("a.npz").read_bytes()
        place = whole.rindex(b"PK\1\2") + 24
        for size, mention in [(2**32 - 2, "would unpack"), (2**29, "disagree"), (1000, "disagree")]:
            Path("a.npz").write_bytes(whole[:place] + struct.pack("<I", size) + whole[place + 4:])
            self.refuse([*self.kernel(COPY_LIST), "--arg", "a.npz"], mention)

    def test_another_kind_of_archive_is_refused(self) -> None:
        with zipfile.ZipFile("a.xlsx", "w") as archive:
            archive.writestr("xl/workbook.xml", "<workbook/>")
        self.refuse([*self.kernel(COPY_LIST), "--arg", "a.xlsx"], "without NumPy arrays")


class AnyFile(CommandTest):
    def test_an_unknown_format_gets_one_plain_message(self) -> None:
        for name, content in [("a.gif", b"GIF89a\1\0\1\0"), ("a.png", b"<svg xmlns='http://www.w3.org/2000/svg'/>"),
                              ("a.jpg", b"%PDF-1.4\n"), ("a.mtx", b"%%MatrixMarket\n1 1 1\n1 1 5\n"),
                              ("a.csv", bytes(range(256)))]:
            Path(name).write_bytes(content)
            self.refuse([*self.kernel(COPY_LIST), "--arg", name], f"{name}: its format is unknown")
        self.refuse([*self.kernel(COPY_LIST), "--arg", "/dev/zero"], "its format is unknown")

    def test_a_pipe_is_read(self) -> None:
        for text in ["[1, 2]", "1\n2\n"]:
            self.assertEqual(self.start(*self.kernel(COPY_LIST), "--arg", "/dev/stdin", input=text).stdout, "[1,2]\n")
