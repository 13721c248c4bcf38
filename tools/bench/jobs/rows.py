"""Jobs in which each of n rows depends only on itself."""
from dataclasses import dataclass

from job import Array, Kind, Shapes, Step, kernel


@dataclass(frozen=True)
class Softmax(Kind):
    length: int = 2048
    logarithm: bool = False
    columns: bool = False  # The rows are stored as columns.

    def inputs(self, n: int) -> Shapes:
        return {"a": [self.length, n] if self.columns else [n, self.length]}

    def steps(self, n: int) -> list[Step]:
        length, term, row = ("a.length", "a[k][x]", "x") if self.columns else ("a[x].length", "a[x][k]", "y")
        each = f"for (let k = 0; k < {length}; k++)"
        result = (f"a[y][x] - top[{row}] - Math.log(sum[{row}])" if self.logarithm else
                  f"Math.exp(a[y][x] - top[{row}]) / sum[{row}]")
        return [kernel("top", "a", [n], f"let m = -Infinity; {each} m = Math.max(m, {term}); return m;"),
                kernel("sum", "a, top", [n], f"let s = 0; {each} s += Math.exp({term} - top[x]); return s;"),
                kernel("r", "a, top, sum", self.inputs(n)["a"][::-1], f"return {result};")]

    def peer(self, *inputs: Array) -> Array:
        axis = 0 if self.columns else 1
        return inputs[0].log_softmax(axis) if self.logarithm else inputs[0].softmax(axis)

    def expressions(self) -> list[str]:
        if self.logarithm:
            return [] if self.columns else ["log softmax"]
        return ["column softmax"] if self.columns else ["softmax", "spelled softmax"]


@dataclass(frozen=True)
class LayerNorm(Kind):
    """Of the sum of two inputs."""

    length: int = 768

    def inputs(self, n: int) -> Shapes:
        return {"a": [n, self.length], "b": [n, self.length], "g": [self.length]}

    def steps(self, n: int) -> list[Step]:
        def mean(term: str) -> str:
            return f"let s = 0; for (let k = 0; k < {self.length}; k++) s += {term}; return s / {self.length};"
        return [kernel("h", "a, b", [self.length, n], "return a[y][x] + b[y][x];"),
                kernel("mean", "h", [n], mean("h[x][k]")),
                kernel("spread", "h, mean", [n], mean("(h[x][k] - mean[x]) ** 2")),
                kernel("r", "h, mean, spread, g", [self.length, n],
                       "return (h[y][x] - mean[y]) / Math.sqrt(spread[y] + 1e-5) * g[x];")]

    def peer(self, *inputs: Array) -> Array:
        from torch.nn.functional import layer_norm  # type: ignore[import]
        a, b, g = inputs
        return layer_norm(a + b, [self.length], g)

    def expressions(self) -> list[str]:
        return ["layer norm", "spelled layer norm"]


@dataclass(frozen=True)
class RmsNorm(Kind):
    length: int = 4096

    def inputs(self, n: int) -> Shapes:
        return {"a": [n, self.length], "g": [self.length]}

    def steps(self, n: int) -> list[Step]:
        return [kernel("squares", "a", [self.length, n], "return a[y][x] ** 2;"),
                kernel("scale", "a", [n], f"let s = 0; for (let k = 0; k < {self.length}; k++) s += a[x][k];"
                       f" return 1 / Math.sqrt(s / {self.length} + 1e-5);", "squares"),
                kernel("r", "a, scale, g", [self.length, n], "return a[y][x] * scale[y] * g[x];")]

    def peer(self, *inputs: Array) -> Array:
        from torch.nn.functional import rms_norm
        a, g = inputs
        return rms_norm(a, [self.length], g, 1e-5)


@dataclass(frozen=True)
class Rescale(Kind):
    """Stretches each row to reach from 0 to 1."""

    length: int = 333

    def inputs(self, n: int) -> Shapes:
        return {"a": [n, self.length]}

    def steps(self, n: int) -> list[Step]:
        rest = f"let m = a[x][0]; for (let k = 1; k < {self.length}; k++)"
        return [kernel("low", "a", [n], f"{rest} if (a[x][k] < m) m = a[x][k]; return m;"),
                kernel("high", "a", [n], f"{rest} m = Math.max(m, a[x][k]); return m;"),
                kernel("r", "a, low, high", [self.length, n], "return (a[y][x] - low[y]) / (high[y] - low[y]);")]

    def peer(self, *inputs: Array) -> Array:
        a, = inputs
        low, high = a.amin(1, True), a.amax(1, True)
        return (a - low) / (high - low)


@dataclass(frozen=True)
class Fft(Kind):
    """Stockham's transform of complex rows, with one call a level."""

    levels: int = 10

    def inputs(self, n: int) -> Shapes:
        return {"a": [n, 1 << self.levels, 2]}

    def steps(self, n: int) -> list[Step]:
        length = 1 << self.levels
        body = f"""const k = x % span, i = Math.floor(x / (2 * span)) * span + k;
            const p = a[y][i], q = a[y][i + {length // 2}];
            const angle = -Math.PI * (x % (2 * span)) / span, c = Math.cos(angle), s = Math.sin(angle);
            return [p[0] + c * q[0] - s * q[1], p[1] + c * q[1] + s * q[0]];"""
        return [kernel("a", "a, span", [length, n], body, "a", 1 << level) for level in range(self.levels)]

    def peer(self, *inputs: Array) -> Array:
        import torch  # type: ignore[import]
        return torch.view_as_real(torch.fft.fft(torch.view_as_complex(inputs[0])))

    def expressions(self) -> list[str]:
        return ["fft"]


@dataclass(frozen=True)
class Hadamard(Kind):
    """The Walsh-Hadamard transform, with one call a level."""

    levels: int = 9

    def inputs(self, n: int) -> Shapes:
        return {"a": [n, 1 << self.levels]}

    def steps(self, n: int) -> list[Step]:
        body = "return (x & bit) == 0 ? a[y][x] + a[y][x ^ bit] : a[y][x ^ bit] - a[y][x];"
        return [kernel("a", "a, bit", [1 << self.levels, n], body, "a", 1 << level) for level in range(self.levels)]

    def peer(self, *inputs: Array) -> Array:
        import torch
        a = inputs[0]
        for level in range(self.levels):
            p, q = a.reshape(-1, 2, 1 << level).unbind(1)
            a = torch.stack((p + q, p - q), 1)
        return a.reshape(inputs[0].shape)
