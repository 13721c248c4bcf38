"""Pictures that Pillow writes are read as it reads them, and the other way round."""
import itertools
import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps  # type: ignore[import]

from command import BACKENDS, CommandTest

COPY_IMAGE = "function (image) { this.color(image[this.thread.y][this.thread.x]); }"
NOISE = np.random.default_rng(1).integers(0, 256, (21, 37, 4), dtype=np.uint8)
DEEP = np.random.default_rng(2).integers(0, 65536, (5, 7), dtype=np.uint16)


def write_png(header: tuple[int, int, int, int, int], rows: bytes, *extra: tuple[bytes, bytes]) -> None:
    """For the forms that Pillow cannot write. The header is width, height, depth, colour type and interlacing."""
    chunks = [(b"IHDR", struct.pack(">IIBBxxB", *header)), *extra, (b"IDAT", zlib.compress(rows)), (b"IEND", b"")]
    Path("a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
        for name, data in chunks))


class Images(CommandTest):
    def read(self, name: str) -> Any:
        return np.array(self.compute(COPY_IMAGE, "--graphical", "--arg", name))

    def held(self, name: str) -> Any:
        """The tensor itself, at its own depth."""
        self.compute("i => 0", "--output", "1", "--arg", name, "--writable", "i=held.npy")
        return np.load("held.npy")

    def test_every_png_mode_becomes_rgba(self) -> None:
        modes: list[tuple[str, dict[str, Any]]] = [(mode, {}) for mode in ["1", "L", "LA", "P", "RGB", "RGBA"]]
        modes += [("P", {"bits": 4}), ("L", {"transparency": 128}),
                  ("RGB", {"transparency": tuple(NOISE[0, 0, :3].tolist())})]
        for mode, options in modes:
            with self.subTest(mode=mode, options=options):
                Image.fromarray(NOISE).convert(mode).save("a.PNG", **options)
                with Image.open("a.PNG") as saved:
                    assert_array_equal(self.read("a.PNG"), np.array(saved.convert("RGBA")))

    def test_gamma_is_ignored(self) -> None:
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
                full = 65535 if depth == 16 else 255
                levels = np.rint(samples * full / (2**depth - 1))
                alpha = levels[..., -1:] if channels % 2 == 0 else np.full((9, 11, 1), full)
                rgba = np.dstack([levels[..., :3] if channels > 2 else levels[..., [0, 0, 0]], alpha])
                with self.subTest(colour=colour, depth=depth, interlaced=interlaced):
                    assert_array_equal(self.held("a.png"), palette[samples[..., 0]] if colour == 3 else rgba)

    def test_jpegs_are_read_in_colour_and_grey_and_progressive(self) -> None:
        for mode, progressive, name in [("RGB", False, "a.jpg"), ("L", False, "a.JPG"), ("RGB", True, "a.jpeg"),
                                        ("L", True, "a.JPEG")]:
            Image.fromarray(NOISE).convert(mode).save(name, progressive=progressive)
            with Image.open(name) as saved:
                assert_allclose(self.read(name), np.array(saved.convert("RGBA")), atol=1)

    def test_an_image_cut_anywhere_is_refused(self) -> None:
        for name in ["a.png", "a.jpg", "a.tif", "a.bmp", "a.webp"]:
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
        for mode, name in [("1", "a.png"), ("RGBA", "a.png"), ("L", "a.jpg"), ("RGB", "a.webp")]:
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

    def test_other_formats_are_read_in_every_mode(self) -> None:
        forms: list[tuple[str, str, dict[str, Any]]] = [("a.tif", "1", {"compression": "group4"})]
        forms += [(name, mode, {}) for name in ["a.tif", "a.bmp"] for mode in ["1", "L", "P", "RGB", "RGBA"]]
        forms += [("a.tif", "LA", {"compression": name}) for name in ["tiff_lzw", "tiff_adobe_deflate", "packbits"]]
        forms += [("a.webp", mode, {"lossless": lossless}) for mode in ["RGB", "RGBA"] for lossless in [False, True]]
        for name, mode, options in forms:
            with self.subTest(name=name, mode=mode, options=options):
                Image.fromarray(NOISE).convert(mode).save(name, **options)
                with Image.open(name) as saved:
                    assert_array_equal(self.read(name), np.array(saved.convert("RGBA")))

    def test_cmyk_becomes_rgb(self) -> None:
        for name in ["a.jpg", "a.tif"]:
            Image.fromarray(NOISE, "CMYK").save(name)
            with Image.open(name) as saved:
                assert_allclose(self.read(name), np.array(saved.convert("RGBA")), atol=1)

    def test_sixteen_bits_reach_each_backend(self) -> None:
        for name, backend in [("a.tif", "reference"), *(("a.png", backend) for backend in BACKENDS)]:
            Image.fromarray(DEEP).save(name)
            levels = self.compute("i => i[this.thread.y][this.thread.x].g", "--arg", name, "--backend", backend)
            assert_allclose(levels, DEEP[::-1] / 65535, rtol=2e-7)

    def test_sixteen_bits_are_changed_and_written_at_full_depth(self) -> None:
        invert = "i => { const p = i[this.thread.y][this.thread.x]; p[0] = 1 - p[0]; }"
        Image.fromarray(DEEP).save("a.png")
        for name in ["b.png", "b.tif"]:
            self.compute(invert, "--arg", "a.png", "--writable", f"i={name}")
            assert_array_equal(self.held(name), np.dstack([65535 - DEEP, DEEP, DEEP, np.full_like(DEEP, 65535)]))
        self.refuse([*self.kernel(invert), "--arg", "a.png", "--writable", "i=b.bmp"], "16 bits")

    def test_the_orientation_is_applied(self) -> None:
        picture = Image.fromarray(NOISE[..., :3])
        forms: list[tuple[str, dict[str, Any]]] = [
            ("a.jpg", {}), ("a.png", {}), ("a.webp", {"lossless": True}), ("a.tif", {})]
        for name, options in forms:
            picture.save(name, **options)
            stored = Image.fromarray(self.read(name).astype(np.uint8))
            for orientation in range(1, 9):
                with self.subTest(name=name, orientation=orientation):
                    exif = stored.getexif()
                    exif[274] = orientation
                    picture.save(name, exif=exif, **options)
                    assert_array_equal(self.read(name), np.array(ImageOps.exif_transpose(stored)))

    def test_a_jpeg_is_refused_only_for_warnings_that_cost_pixels(self) -> None:
        Image.fromarray(NOISE[..., :3]).save("a.jpg")
        whole, pixels = Path("a.jpg").read_bytes(), self.read("a.jpg")
        scan = whole.index(b"\xff\xda")
        extraneous = whole[:scan] + b"\0\0\0" + whole[scan:]
        invalid_sos = whole[:scan + 12] + b"\0" + whole[scan + 13:]
        for harmless in [extraneous, invalid_sos, whole.replace(b"JFIF\0\1", b"JFIF\0\3"),
                         whole + b"trailer", whole[:-2], whole[:-2] + bytes(40) + whole[-2:]]:
            Path("a.jpg").write_bytes(harmless)
            assert_array_equal(self.read("a.jpg"), pixels)
            for end in [b"", b"\xff\xd9"]:
                Path("a.jpg").write_bytes(harmless[:scan + 100] + end)
                self.refuse([*self.kernel(COPY_IMAGE), "--graphical", "--arg", "a.jpg"], "bad JPEG")

    def test_the_content_gives_the_format_and_the_name_means_nothing(self) -> None:
        for name in ["a.jpg", "a.npy", "a.csv", "picture", "a.png[0]", "svg:a.png", "@a.png", "|a%d.png"]:
            Image.fromarray(NOISE).save(name, "PNG")
            assert_array_equal(self.read(name), NOISE)

    def test_the_pages_of_a_tiff_are_an_array_of_images(self) -> None:
        pages = np.stack([NOISE, NOISE[::-1], 255 - NOISE])
        first, *others = map(Image.fromarray, pages)
        first.save("a.tif", save_all=True, append_images=others)
        self.compute("i => 0", "--arg", "a.tif", "--writable", "i=b.tif")
        assert_array_equal(self.held("b.tif"), pages)
        first.save("a.tif", save_all=True, append_images=[Image.fromarray(NOISE[:3]), first])
        assert_array_equal(self.read("a.tif:2"), NOISE[:3])
        assert_array_equal(self.read("a.tif:1"), NOISE)
        for value, mention in [("a.tif", "differ in size"), ("a.tif:4", "1 to 3")]:
            self.refuse([*self.kernel("i => 0"), "--arg", value], mention)

    def test_samples_that_an_image_cannot_hold_are_refused(self) -> None:
        for picture, mention in [(Image.fromarray(DEEP.astype(np.float32)), "floats"),
                                 (Image.fromarray(DEEP.astype(np.int32)), "signed"), (Image.new("LAB", (2, 2)), "Lab")]:
            picture.save("a.tif")
            self.refuse([*self.kernel("i => 0"), "--arg", "a.tif"], mention)

    def test_an_animation_is_refused(self) -> None:
        Image.fromarray(NOISE).save("a.webp", save_all=True, append_images=[Image.fromarray(255 - NOISE)])
        self.refuse([*self.kernel("i => 0"), "--arg", "a.webp"], "animation")

    def test_each_format_is_written(self) -> None:
        smooth = np.dstack([*np.mgrid[:40, :50] * 3, np.full((40, 50), 99)]).astype(np.uint8)
        Image.fromarray(smooth).save("a.png")
        names = ["b.png", "b.tif", "b.bmp", "b.webp", "b.jpg"]
        for name, result in itertools.product(names, ["p", "[p.r, p.g, p.b]", "p.r"]):
            with self.subTest(name=name, result=result):
                self.succeed(*self.kernel(f"i => {{ const p = i[this.thread.y][this.thread.x]; return {result}; }}"),
                             "--arg", "a.png", "-o", name)
                with Image.open(name) as written:
                    self.assertEqual(written.format, Image.registered_extensions()[Path(name).suffix])
                    expected = smooth[..., [0, 0, 0]] if result == "p.r" else smooth
                    assert_allclose(np.array(written.convert("RGB"), int), expected, atol=4 if name == "b.jpg" else 0)
