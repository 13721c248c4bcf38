"""Products of matrices, and reductions that consume them."""
from dataclasses import dataclass
from typing import Literal

from job import Array, Kind, Shapes, Step, kernel, total


def summed(count: int, term: str, result: str = "s", counter: str = "k") -> str:
    return f"let s = 0; for (let {counter} = 0; {counter} < {count}; {counter}++) s += {term}; return {result};"


@dataclass(frozen=True)
class Attention(Kind):
    heads: int = 8
    depth: int = 64
    causal: bool = False

    def inputs(self, n: int) -> Shapes:
        return {name: [self.heads, n, self.depth] for name in "qkv"}

    def steps(self, n: int) -> list[Step]:
        score = f"{'x > y ? -Infinity : ' if self.causal else ''}s / {self.depth ** 0.5:.9g}"
        return [kernel("s", "q, k", [n, n, self.heads], summed(self.depth, "q[z][y][d] * k[z][x][d]", score, "d")),
                kernel("top", "s", [n, self.heads],
                       f"let m = -Infinity; for (let j = 0; j < {n}; j++) m = Math.max(m, s[y][x][j]); return m;"),
                kernel("e", "s, top", [n, n, self.heads], "return Math.exp(s[z][y][x] - top[z][y]);"),
                kernel("sum", "e", [n, self.heads], summed(n, "e[y][x][k]")),
                kernel("r", "e, sum, v", [self.depth, n, self.heads],
                       summed(n, "e[z][y][k] * v[z][k][x]", "s / sum[z][y]"))]

    def peer(self, *inputs: Array) -> Array:
        from torch.nn.functional import scaled_dot_product_attention  # type: ignore[import]
        q, k, v = inputs
        return scaled_dot_product_attention(q[None], k[None], v[None], is_causal=self.causal)[0]

    def expressions(self) -> list[str]:
        return [] if self.causal else ["attention", "spelled attention", *["batched attention"] * (self.heads % 2 == 0)]


@dataclass(frozen=True)
class Training(Kind):
    """One step of gradient descent on the first layer of a perceptron, with a batch of n."""

    features: int = 784
    hidden: int = 256
    classes: int = 10

    def inputs(self, n: int) -> Shapes:
        return {"a": [n, self.features], "u": [self.features, self.hidden], "v": [self.hidden, self.classes],
                "want": [n, self.classes]}

    def steps(self, n: int) -> list[Step]:
        return [kernel("h", "a, u", [self.hidden, n],
                       summed(self.features, "a[y][k] * u[k][x]", f"Math.tanh(s / {self.features / 4:g} - 1)")),
                kernel("e", "h, v, want", [self.classes, n],
                       summed(self.hidden, "h[y][k] * v[k][x]", "s - want[y][x]")),
                kernel("d", "e, v, h", [self.hidden, n],
                       summed(self.classes, "e[y][k] * v[x][k]", "s * (1 - h[y][x] ** 2)")),
                kernel("r", "u, a, d", [self.hidden, self.features],
                       summed(n, "a[k][y] * d[k][x]", f"u[y][x] - 0.1 / {n} * s"))]

    def peer(self, *inputs: Array) -> Array:
        a, u, v, want = inputs
        h = (a @ u / (self.features / 4) - 1).tanh()
        return u - 0.1 / len(a) * (a.T @ (((h @ v - want) @ v.T) * (1 - h * h)))


@dataclass(frozen=True)
class Nearest(Kind):
    """For each of n points, its distances from some centres, reduced to one number."""

    centres: int = 256
    depth: int = 32
    reduction: Literal["least", "greatest", "density"] = "least"
    manhattan: bool = False
    columns: bool = False  # A point's distances are a column.

    def inputs(self, n: int) -> Shapes:
        return {"p": [n, self.depth], "c": [self.centres, self.depth]}

    def steps(self, n: int) -> list[Step]:
        gap, one = ("p[x][k] - c[y][k]", "d[k][x]") if self.columns else ("p[y][k] - c[x][k]", "d[x][k]")
        start, join = {"least": ("Infinity", f"Math.min(m, {one})"), "greatest": ("0", f"Math.max(m, {one})"),
                       "density": ("0", f"m + Math.exp(-{one})")}[self.reduction]
        return [kernel("d", "p, c", [n, self.centres] if self.columns else [self.centres, n],
                       summed(self.depth, f"Math.abs({gap})" if self.manhattan else f"({gap}) ** 2")),
                kernel("r", "d", [n],
                       f"let m = {start}; for (let k = 0; k < {self.centres}; k++) m = {join}; return m;")]

    def peer(self, *inputs: Array) -> Array:
        import torch  # type: ignore[import]
        p, c = inputs
        d = torch.cdist(p, c, 1) if self.manhattan else (p * p).sum(1, True) - 2 * p @ c.T + (c * c).sum(1)
        if self.reduction == "density":
            return (-d).exp().sum(1)
        return d.amin(1) if self.reduction == "least" else d.amax(1)


class Cosine(Kind):
    """The cosine of the angle between two matrices: three sums of products."""

    def inputs(self, n: int) -> Shapes:
        return {"a": [n, n], "b": [n, n]}

    def steps(self, n: int) -> list[Step]:
        return [*dot("ab", "a", "b", [n, n]), *dot("aa", "a", "a", [n, n]), *dot("bb", "b", "b", [n, n]),
                kernel("r", "ab, aa, bb", [1], "return ab[0] / Math.sqrt(aa[0] * bb[0]);")]

    def peer(self, *inputs: Array) -> Array:
        a, b = inputs
        return ((a * b).sum() / ((a * a).sum() * (b * b).sum()).sqrt())[None]


def dot(to: str, p: str, q: str, grid: list[int]) -> list[Step]:
    """The sum of the products of two tensors, as one element."""
    cell = "[z][y][x]"[-3 * len(grid):]
    return [kernel(to, "p, q", grid, f"return p{cell} * q{cell};", p, q), total(to, to)]
