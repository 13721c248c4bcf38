"""Files that NumPy and Pillow write are read as they read them, and the other way round."""
import itertools
import json
import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image  # type: ignore[import]

from command import CommandTest

COPY_LIST = "a => a[this.thread.x]"
COPY_CUBE = "a => a[this.thread.z][this.thread.y][this.thread.x]"
COPY_IMAGE = "function (image) { this.color(image[this.thread.y][this.thread.x]); }"
CUBE = np.arange(24).reshape(2, 3, 4)
NOISE = np.random.default_rng(1).integers(0, 256, (21, 37, 4), dtype=np.uint8)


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

    def test_a_text_in_utf_16_or_without_an_end_is_refused_with_the_cause(self) -> None:
        Path("wide.js").write_text("() => 1", encoding="utf-16")
        self.refuse(["run", "wide.js", "--output", "1"], "UTF-8")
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
            '{"data":' * 10000 + "1" + "}" * 10000: "more than 64 deep",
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

    def test_every_float16_and_rounded_float64_keeps_its_value(self) -> None:
        for array in [np.arange(65536, dtype=np.uint16).view(np.float16), np.array([0.1, 1e-30, np.pi, -np.inf])]:
            assert_array_equal(self.read(array, COPY_LIST).astype(np.float32), array.astype(np.float32))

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

    def test_large_integers_stay_exact_or_are_refused(self) -> None:
        assert_array_equal(self.read(np.array([2**31 - 1, -2**31]), "a => a[this.thread.x] % 10"), [7, -8])
        np.save("big.npy", np.array([1, 2**40]))
        self.refuse([*self.kernel(COPY_LIST), "--arg", "big.npy"], "big.npy")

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


def write_png(header: tuple[int, int, int, int, int], rows: bytes, *extra: tuple[bytes, bytes]) -> None:
    """For the forms that Pillow cannot write. The header is width, height, depth, colour type and interlacing."""
    chunks = [(b"IHDR", struct.pack(">IIBBxxB", *header)), *extra, (b"IDAT", zlib.compress(rows)), (b"IEND", b"")]
    Path("a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
        for name, data in chunks))


class Images(CommandTest):
    def read(self, name: str) -> Any:
        return np.array(self.compute(COPY_IMAGE, "--graphical", "--arg", name))

    def test_every_png_mode_becomes_rgba(self) -> None:
        modes: list[tuple[str, dict[str, Any]]] = [(mode, {}) for mode in ["1", "L", "LA", "P", "RGB", "RGBA"]]
        modes += [("P", {"bits": 4}), ("L", {"transparency": 128}),
                  ("RGB", {"transparency": tuple(NOISE[0, 0, :3].tolist())})]
        for mode, options in modes:
            with self.subTest(mode=mode, options=options):
                Image.fromarray(NOISE).convert(mode).save("a.PNG", **options)
                with Image.open("a.PNG") as saved:
                    assert_array_equal(self.read("a.PNG"), np.array(saved.convert("RGBA")))

    def test_sixteen_bits_are_scaled_and_gamma_is_ignored(self) -> None:
        write_png((1, 1, 16, 2, 0), struct.pack(">xHHH", 257 * 10, 257 * 128, 65535), (b"gAMA", b"\0\1\x86\xa0"))
        assert_array_equal(self.read("a.png"), [[[10, 128, 255, 255]]])

    def test_every_depth_of_every_colour_type_is_read_plain_and_interlaced(self) -> None:
        adam7 = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)]
        palette = NOISE.reshape(-1, 4)[:256]
        forms = [(0, 1, [1, 2, 4, 8, 16]), (2, 3, [8, 16]), (3, 1, [1, 2, 4, 8]), (4, 2, [8, 16]), (6, 4, [8, 16])]
        for (colour, channels, depths), interlaced in itertools.product(forms, [0, 1]):
            for depth in depths:
                samples = np.random.default_rng(depth).integers(0, 2**depth, (9, 11, channels))
                bits = (samples[..., None] >> np.arange(depth)[::-1]) & 1
                passes = adam7 if interlaced else [(0, 0, 1, 1)]
                rows = b"".join(b"\0" + np.packbits(row).tobytes()
                                for y, x, down, across in passes for row in bits[y::down, x::across])
                used = palette[:2**depth]
                chunks = [(b"PLTE", used[:, :3].tobytes()), (b"tRNS", used[:, 3].tobytes())] if colour == 3 else []
                write_png((11, 9, depth, colour, interlaced), rows, *chunks)
                levels = np.rint(samples * 255 / (2**depth - 1))
                alpha = levels[..., -1:] if channels % 2 == 0 else np.full((9, 11, 1), 255)
                rgba = np.dstack([levels[..., :3] if channels > 2 else levels[..., [0, 0, 0]], alpha])
                with self.subTest(colour=colour, depth=depth, interlaced=interlaced):
                    assert_array_equal(self.read("a.png"), palette[samples[..., 0]] if colour == 3 else rgba)

    def test_jpegs_are_read_in_colour_and_grey_and_progressive(self) -> None:
        for mode, progressive, name in [("RGB", False, "a.jpg"), ("L", False, "a.JPG"), ("RGB", True, "a.jpeg"),
                                        ("L", True, "a.JPEG")]:
            Image.fromarray(NOISE).convert(mode).save(name, progressive=progressive)
            with Image.open(name) as saved:
                assert_allclose(self.read(name), np.array(saved.convert("RGBA")), atol=1)

    def test_an_image_cut_anywhere_is_refused(self) -> None:
        for name in ["a.png", "a.jpg"]:
            Image.fromarray(NOISE).convert("RGB").save(name)
            whole = Path(name).read_bytes()
            for length in [0, 2, 20, 200, len(whole) * 3 // 4, len(whole) - 20]:
                Path(name).write_bytes(whole[:length])
                self.refuse([*self.kernel(COPY_IMAGE), "--graphical", "--arg", name], name)

    def test_a_header_that_promises_more_than_the_file_could_hold_is_refused(self) -> None:
        write_png((16000, 16000, 8, 6, 0), bytes(100))
        Image.fromarray(NOISE[..., :3]).save("a.jpg", progressive=True)
        size = struct.pack(">HH", *NOISE.shape[:2])
        Path("a.jpg").write_bytes(Path("a.jpg").read_bytes().replace(size, struct.pack(">HH", 16000, 16000), 1))
        for name in ["a.png", "a.jpg"]:
            self.refuse([*self.kernel(COPY_IMAGE), "--graphical", "--arg", name], "too small to hold 16000 x 16000")

    def test_blank_images_are_read_however_well_they_compress(self) -> None:
        for mode, name in [("1", "a.png"), ("RGBA", "a.png"), ("L", "a.jpg")]:
            Image.new(mode, (3000, 2000)).save(name, optimize=True, progressive=True)
            self.assertEqual(self.compute("i => i[0].length", "--output", "1", "--arg", name), [3000])

    def test_an_image_with_too_many_pixels_is_refused(self) -> None:
        write_png((16392, 16384, 1, 0, 0), bytes(2050 * 16384))
        self.refuse([*self.kernel(COPY_IMAGE), "--graphical", "--arg", "a.png"], "268435456 pixels at most")

    def test_pillow_reads_what_is_written_the_right_way_up(self) -> None:
        Image.fromarray(NOISE).save("a.png")
        pixel = "const p = image[this.thread.y][this.thread.x];"
        for body, expected in [("this.color(p)", NOISE), ("return p", NOISE), ("return p.g", NOISE[..., 1]),
                               ("return [p.r, p.g, p.b]", NOISE[..., :3]),
                               ("return p.g > 0.5 ? 7 : -7", (NOISE[..., 1] > 127) * 255)]:
            options = ["--graphical"] if "color" in body else []
            self.succeed(*self.kernel(f"image => {{ {pixel} {body}; }}"), "--arg", "a.png", "-o", "b.png", *options)
            with Image.open("b.png") as written:
                assert_array_equal(np.array(written), expected)
