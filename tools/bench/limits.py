#!/usr/bin/env python3
"""Measures the processor time and the peak memory of `polykern run`, with no disk cache.

`growth` runs kernels of many forms at a usual size and at ten times that, on each backend.
`refusals` gives the command inputs that are past each limit, and fails unless it refuses within 2 s and 1 GB.
"""
import argparse
import os
import resource
import struct
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

BACKENDS = "reference,cpu,vulkan,gl,gles2"
TIME_LIMIT_SECONDS = 30


def each(count: int, pattern: str, between: str = "\n") -> str:
    """The pattern for each k below `count`, with # for k and @ for k + 1."""
    return between.join(pattern.replace("#", str(k)).replace("@", str(k + 1)) for k in range(count))


def kernel(body: str) -> str:
    return "function (a) { const x = this.thread.x; let s = a[x];\n" + body + "\nreturn s; }"


# Each makes a body from a size, and has the size that is usual for it.
FORMS: dict[str, tuple[Callable[[int], str], int]] = {
    "statements": (lambda n: each(n, "s = s * 0.5 + a[x + #];"), 100),
    "whole numbers": (lambda n: "let h = x;" + each(n, "h = (h * 31 + @) ^ (h >>> 7);") + "s += h;", 100),
    "variables": (lambda n: each(n, "let v# = s + #;") + "for (let i = 0; i < s; i++) {" + each(n, "v# *= a[i];")
                  + "}" + each(n, "s += v#;"), 30),
    "branches": (lambda n: each(n, "if (s > #) s -= a[x + #]; else s *= 1.5;"), 30),
    "returns": (lambda n: each(n, "if (s < #) return a[x + #];"), 30),
    "cases": (lambda n: "switch (s | 0) {" + each(n, "case #: s = a[x + #]; break;") + "}", 30),
    "loops": (lambda n: each(n, "for (let i = 0; i < 20; i++) s = s * 0.5 + a[i + #];"), 10),
    "nesting": (lambda n: each(n, "if (s > #) { s -= a[x + #];") + "}" * n, 10),
    "helpers": (lambda n: each(n, "function f#(v) { if (v > #) return v / 2; return v + a[#]; } s = f#(s);"), 30),
    "functions": (lambda n: each(n, "s = Math.sin(s) + Math.exp(-s * @);"), 10),
    "table": (lambda n: "s = [" + each(n, "#.5", ",") + "][s | 0];", 256),
    "arrays": (lambda n: each(n, "const m# = new Array(2); m#[0] = [s, #]; m#[1] = [#, s]; s += m#[x & 1][1];"), 10),
    "aliases": (lambda n: each(n, "const p# = [s, #], q# = x > # ? p# : [1, 2]; q#[0] += 1; s += p#[0];"), 10),
    "chain": (lambda n: each(n + 1, "let v# = 0;") + "for (let i = 0; i < 100; i++) {" + each(n, "v# = v@;")
              + f"v{n} = i; }} s += v0;", 30),
}


def doubling(count: int, first: str, step: str) -> str:
    return kernel(first + each(count, step))


def png(width: int, height: int, rows: bytes) -> bytes:
    """Of one bit a pixel."""
    chunks = [(b"IHDR", struct.pack(">IIBBxxx", width, height, 1, 0)), (b"IDAT", zlib.compress(rows)), (b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
        for name, data in chunks)


def jpeg(width: int, height: int) -> bytes:
    """The start of a progressive one, for which a decoder sets aside room for the whole image."""
    segments = [(0xDB, bytes([0] + [1] * 64)), (0xC2, struct.pack(">BHHB3B", 8, height, width, 1, 1, 0x11, 0)),
                (0xC4, bytes([0, 1] + [0] * 16)), (0xDA, bytes([1, 1, 0, 0, 0, 0]))]
    return b"\xff\xd8" + b"".join(struct.pack(">BBH", 255, code, len(data) + 2) + data for code, data in segments)


def npy(shape: str) -> bytes:
    header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}\n".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header


# A name that ends as a file's does is that of an argument, and any other is that of a kernel.
EXCESSES: dict[str, Callable[[], str | bytes]] = {
    "text": lambda: kernel("s++;" * 20_000_000),
    "tokens": lambda: kernel("s;" * 2_000_000),
    "brackets": lambda: kernel("s = " + "(" * 1_000_000 + "1" + ")" * 1_000_000),
    "operators": lambda: kernel("s = s" + "+s" * 2_000_000),
    "blocks": lambda: kernel("{" * 1_000_000 + "}" * 1_000_000),
    "cases": lambda: kernel(FORMS["cases"][0](50_000)),
    "returns": lambda: kernel(FORMS["returns"][0](20_000)),
    "calls": lambda: kernel(each(5000, "const f@ = v => f#(v);") + "const f0 = v => v; s = f5000(s);"),
    "inlining": lambda: kernel("const f0 = v => v * 1.5;" + each(60, "const f@ = v => f#(f#(v));") + "s = f60(s);"),
    "idle inlining": lambda: kernel("function f() {" + "{}" * 500_000 + "}" + "f();" * 100_000),
    "idle variables": lambda: kernel("function f() { var " + each(100_000, "v#", ",") + "; }" + "f();" * 100_000),
    "mixed arrays": lambda: doubling(60, "const t0 = [s, [s]];", "const t@ = [t#, t#, 1];"),
    "nested arrays": lambda: doubling(50_000, "const t0 = [s];", "const t@ = [t#];"),
    "spreading": lambda: doubling(60, "const t0 = [s];", "const t@ = [...t#, ...t#];"),
    "relearning": lambda: kernel(FORMS["arrays"][0](10_000)),
    "live variables": lambda: kernel(each(5000, "let v# = s;") + "while (s > 0) {"
                                     + each(5000, "v# += s; if (v# > 9) continue;") + "s--; }"
                                     + each(5000, "s += v#;")),
    "local array": lambda: kernel("s = new Float32Array(1e9)[x];"),
    "local arrays": lambda: kernel(each(2000, "const t# = new Float32Array(1 << 20); t#[x] = s; s += t#[s];")),
    "result": lambda: kernel("return new Float32Array(1 << 20);"),
    "deep.json": lambda: "[" * 20_000_000 + "]" * 20_000_000,
    "objects.json": lambda: '{"data":' * 5_000_000 + "1" + "}" * 5_000_000,
    "promise.json": lambda: '{"dtype": "f32", "shape": [1000000, 1000000], "data": [1]}',
    "rank.npy": lambda: npy("(1, 1, 1, 1, 1, 1)") + bytes(4),
    "promise.npy": lambda: npy("(1000000, 1000000)"),
    "large.png": lambda: png(40_000, 40_000, bytes(40_000 * 5001)),
    "promise.png": lambda: png(16_000, 16_000, bytes(100)),
    "large.jpg": lambda: jpeg(65_000, 65_000) + bytes(10_000_000),
    "promise.jpg": lambda: jpeg(16_000, 16_000) + bytes(100),
}


@dataclass
class Cost:
    status: int
    seconds: float
    megabytes: float
    message: str


def measure(command: Path, arguments: list[str]) -> Cost:
    def confine() -> None:
        resource.setrlimit(resource.RLIMIT_CPU, (TIME_LIMIT_SECONDS, TIME_LIMIT_SECONDS))
        resource.setrlimit(resource.RLIMIT_DATA, (4 << 30, 4 << 30))

    # GNU time is small, so the peak is not that of this process, which a child of its own would inherit.
    process = subprocess.run(["/usr/bin/time", "-qf", "%U %S %M", command, "run", "--output", "64", *arguments],
                             stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, preexec_fn=confine,
                             env={**os.environ, "POLYKERN_CACHE_DIR": "", "MESA_SHADER_CACHE_DISABLE": "true"})
    *message, usage = process.stderr.splitlines()
    user, system, kilobytes = map(float, usage.split())
    return Cost(process.returncode, user + system, kilobytes / 1000, " ".join(message[:2]))


def growth(command: Path, names: list[str], backends: list[str], scale: int) -> bool:
    def cost(body: str, backend: str) -> Cost:
        Path("kernel.js").write_text(kernel(body))
        return measure(command, ["kernel.js", "--backend", backend, "--arg", "[0.5, 1, 2]"])

    print("Seconds and megabytes beyond those of an empty kernel, at the usual size and at ten times that.")
    for backend in backends:
        empty = cost("", backend)
        for name in names or FORMS:
            make, usual = FORMS[name]
            small, large = (cost(make(usual * scale * times), backend) for times in (1, 10))
            print(f"{backend:10} {name:14} {usual * scale:5}"
                  f" {small.seconds - empty.seconds:6.2f} {large.seconds - empty.seconds:6.2f} s"
                  f" {small.megabytes - empty.megabytes:5.0f} {large.megabytes - empty.megabytes:5.0f} MB"
                  f" {large.message[:150]}", flush=True)
    return True


def refusals(command: Path, names: list[str]) -> bool:
    passed = True
    for name in names or EXCESSES:
        content = EXCESSES[name]()
        is_argument = "." in name
        Path("kernel.js").write_text(kernel(""))
        data = content.encode() if isinstance(content, str) else content
        Path(name if is_argument else "kernel.js").write_bytes(data)
        cost = measure(command, ["kernel.js", "--backend", "cpu", "--arg", name if is_argument else "[0.5, 1, 2]"])
        good = cost.status == 1 and cost.seconds < 2 and cost.megabytes < 1000
        passed = passed and good
        print(f"{'ok' if good else 'FAILED':6} {name:15} {cost.seconds:5.2f} s {cost.megabytes:5.0f} MB "
              f"{cost.message[:130]}", flush=True)
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["growth", "refusals"])
    parser.add_argument("names", nargs="*", help="only these rows")
    parser.add_argument("--command", type=Path, default=Path("build/bin/polykern"))
    parser.add_argument("--backends", default=BACKENDS)
    parser.add_argument("--scale", type=int, default=1, help="multiplies both sizes")
    options = parser.parse_args()
    command = options.command.resolve()
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        if options.what == "refusals":
            return 0 if refusals(command, options.names) else 1
        return 0 if growth(command, options.names, options.backends.split(","), options.scale) else 1


if __name__ == "__main__":
    sys.exit(main())
