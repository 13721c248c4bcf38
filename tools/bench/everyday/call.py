"""What a benchmark is: one call of one kernel.

The kernel is written once, so that polykern and its peer cannot drift apart. It is JavaScript in which a C type stands
for each `let`, and `float(v)` marks where C must leave the integers. A few substitutions make either language of it.
"""
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable

import numpy as np

Array = Any  # Of NumPy, unless it says otherwise.

PIXEL = np.dtype([(channel, "u1") for channel in "rgba"])  # An array of these is an image.
# For each type of element, its names in polykern and in C.
TYPES: dict[Any, tuple[str, str]] = {
    np.dtype("u1"): ("u8", "unsigned char"), np.dtype("i2"): ("i16", "short"), np.dtype("i4"): ("i32", "int"),
    np.dtype("u4"): ("u32", "uint"), np.dtype("f4"): ("f32", "float"), PIXEL: ("image", "Pixel")}
C_TYPE = r"\b(?:int|uint|long|float|bool)"
TO_JAVASCRIPT = [
    (rf"{C_TYPE} (\w+)\[(\w+)\];", r"const \1 = new Array(\2);"),
    (rf"{C_TYPE} (?=[\w, ]*\) =>)", ""),
    (rf"{C_TYPE}\(", "("),
    (rf"{C_TYPE} ", "let "),
]
TO_C = [
    (r"\bconst ", "const auto "),
    (r"(\([\w, ]*\)) => ([^{\n]*);", r"[&]\1 { return \2; };"),
    (r"(\([\w, ]*\)) => \{", r"[&]\1 {"),
    (r"\breturn \[([^;]*)\];", r"return pack(\1);"),
    (r"\bthis\.color\(", "return color("),
    (r"\b(Math|Atomics)\.", r"\1::"),
    (r"\d+\.\d+(e-?\d+)?", r"\g<0>f"),
    (">>>", ">>"),
]


def substitute(rules: list[tuple[str, str]], text: str) -> str:
    for pattern, replacement in rules:
        text = re.sub(pattern, replacement, text)
    return text


@dataclass
class Call:
    grid: list[int]  # The cells along x, and perhaps along y.
    arguments: dict[str, Any]  # Arrays and numbers.
    body: str
    constants: dict[str, int] = field(default_factory=dict)
    returns: Any = "f4"  # The type of the result's elements.
    components: int = 1
    writes: str = ""  # The argument that the kernel changes, in place of returning anything.
    operation: str = ""  # What polykern does with the first argument, in place of running the kernel.
    library: Callable[..., Array] | None = None  # On a GPU, the peer is this function of PyTorch's tensors.

    def empty_result(self) -> Array:
        if self.writes:
            return np.empty_like(self.arguments[self.writes])
        return np.empty([*self.grid[::-1], self.components], self.returns)

    def javascript(self) -> str:
        return f"""function ({", ".join(self.arguments)}) {{
        const {{x, y}} = this.thread, {{{", ".join(self.constants)}}} = this.constants;\
{substitute(TO_JAVASCRIPT, self.body)}\n}}"""

    def parameter(self, name: str) -> str:
        value = self.arguments[name]
        if not isinstance(value, np.ndarray):
            return f"{type(value).__name__} {name}"
        axes = "".join(f"[{size}]" for size in value.shape[1:])
        return f"{'' if name == self.writes else 'const '}{TYPES[value.dtype][1]} (*__restrict__ {name}){axes}"

    def c(self) -> str:
        """The function `run`: a loop over the cells for a C++ compiler, and a thread a cell for CUDA's."""
        width, height = (*self.grid, 1)[:2]
        constants = self.constants | {"kWidth": width, "kHeight": height, "kComponents": self.components}
        prelude = Path(__file__).with_name("prelude.inc").read_text("utf-8")
        return f"""{"".join(f"constexpr int {name} = {value}; " for name, value in constants.items())}
{prelude}
using Result = Row<{TYPES[np.dtype(self.returns)][1]}, kComponents>;
ENTRY void run({", ".join(map(self.parameter, self.arguments))}, Result* __restrict__ results) {{
    const auto pack = [](auto... values) {{ return Result::of(values...); }};
    FOR_EACH_CELL {"" if self.writes else "results[y * kWidth + x] = pack"}([&] {{{substitute(TO_C, self.body)}
    }}());
}}"""


@dataclass(frozen=True)
class Benchmark:
    make: Callable[[int], Call]
    sizes: dict[str, int]


BENCHMARKS: dict[str, Benchmark] = {}


def benchmark(cpu: int, gpu: int) -> Callable[[Callable[[int], Call]], None]:
    """Registers a function that makes a call of size n, and gives n for either kind of machine."""
    def register(make: Callable[[int], Call]) -> None:
        BENCHMARKS[make.__name__] = Benchmark(make, {"cpu": cpu, "gpu": gpu})
    return register
