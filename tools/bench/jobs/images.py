"""Chains of stencils. A read out of range gives 0, so a kernel has a border of zeros unless it clamps or wraps."""
from dataclasses import dataclass
from functools import reduce
from itertools import product

from job import Array, Border, Kind, Shapes, Step, along, kernel, read, shifted

SOBEL = ((-1, 1), (0, 2), (1, 1))  # Offsets across the gradient, and their weights.


def span(counter: str, radius: int) -> str:
    return f"for (let {counter} = -{radius}; {counter} <= {radius}; {counter}++)"


def square(radius: int) -> list[list[int]]:
    return [[j, i] for j, i in product(range(-radius, radius + 1), repeat=2)]


@dataclass(frozen=True)
class Harris(Kind):
    """The corner response: gradients, their products, a box filter of each, and a formula."""

    radius: int = 1
    border: Border = "zero"
    columns_first: bool = False

    def inputs(self, n: int) -> Shapes:
        return {"a": [n, n]}

    def steps(self, n: int) -> list[Step]:
        def gradient(order: int) -> str:
            ahead, behind = ([f"{'2 * ' * (w - 1)}{read('a', [across, side][::order], n, self.border)}"
                              for across, w in SOBEL] for side in (1, -1))
            return f"return ({' + '.join(ahead)} - {' - '.join(behind)}) * 0.125;"
        loops = " ".join(span(counter, self.radius) for counter in ("ij" if self.columns_first else "ji"))
        box = f"let s = 0; {loops} s += {read('a', ['j', 'i'], n, self.border)}; return s;"
        products = ("xx", "yy", "xy")
        return [kernel("gx", "a", [n, n], gradient(1)), kernel("gy", "a", [n, n], gradient(-1)),
                *(kernel(p, "a, b", [n, n], "return a[y][x] * b[y][x];", "g" + p[0], "g" + p[1]) for p in products),
                *(kernel(p, "a", [n, n], box, p) for p in products),
                kernel("r", "xx, yy, xy", [n, n],
                       "const t = xx[y][x] + yy[y][x]; return xx[y][x] * yy[y][x] - xy[y][x] ** 2 - 0.04 * t * t;")]

    def peer(self, *inputs: Array) -> Array:
        a, = inputs
        gx = sum(w * (shifted(a, [j, 1], self.border) - shifted(a, [j, -1], self.border)) for j, w in SOBEL) * 0.125
        gy = sum(w * (shifted(a, [1, i], self.border) - shifted(a, [-1, i], self.border)) for i, w in SOBEL) * 0.125
        xx, yy, xy = (sum(shifted(p, at, self.border) for at in square(self.radius))
                      for p in (gx * gx, gy * gy, gx * gy))
        return xx * yy - xy * xy - 0.04 * (xx + yy) ** 2


@dataclass(frozen=True)
class Unsharp(Kind):
    """Twice the input, less its blur along each axis in turn."""

    radius: int = 3
    border: Border = "zero"
    axes: tuple[int, ...] = (1, 0)

    def inputs(self, n: int) -> Shapes:
        return {"a": [n] * len(self.axes), "w": [2 * self.radius + 1]}

    def steps(self, n: int) -> list[Step]:
        rank = len(self.axes)
        taps = [read("a", along(axis, rank, "i"), n, self.border) for axis in self.axes]
        blurs = [f"let s = 0; {span('i', self.radius)} s += w[i + {self.radius}] * {tap}; return s;" for tap in taps]
        return [*(kernel("v", "a, w", [n] * rank, body, "v" if k else "a", "w") for k, body in enumerate(blurs)),
                kernel("r", "a, v", [n] * rank, f"return 2 * {read('a', [0] * rank, n)} - {read('v', [0] * rank, n)};")]

    def peer(self, *inputs: Array) -> Array:
        a, w = inputs
        v = a
        for axis in self.axes:
            v = sum(w[i + self.radius] * shifted(v, along(axis, a.dim(), i), self.border)
                    for i in range(-self.radius, self.radius + 1))
        return 2 * a - v


@dataclass(frozen=True)
class Bilateral(Kind):
    """A blur whose weights follow the image."""

    radius: int = 2

    def inputs(self, n: int) -> Shapes:
        return {"a": [n, n]}

    def steps(self, n: int) -> list[Step]:
        return [kernel("r", "a", [n, n], f"""let s = 0, t = 0;
            {span('j', self.radius)} {span('i', self.radius)} {{
              const v = a[y + j][x + i], w = Math.exp(-(i * i + j * j) / 8 - 10 * (v - a[y][x]) ** 2);
              s += w * v; t += w;
            }}
            return s / t;""")]

    def peer(self, *inputs: Array) -> Array:
        a, = inputs
        taps = [(shifted(a, [j, i]), (i * i + j * j) / 8) for j, i in square(self.radius)]
        weights = [(-far - 10 * (v - a) ** 2).exp() for v, far in taps]
        return sum(w * v for w, (v, _) in zip(weights, taps)) / sum(weights)


@dataclass(frozen=True)
class TopHat(Kind):
    """The input less its opening: the least of each window, and then the greatest, each along rows and columns."""

    radius: int = 2
    border: Border = "clamp"

    def inputs(self, n: int) -> Shapes:
        return {"a": [n, n]}

    def steps(self, n: int) -> list[Step]:
        window = span("i", self.radius)
        passes = [f"let m = {start}; {window} m = Math.{pick}(m, {read('a', at, n, self.border)}); return m;"
                  for pick, start in (("min", "Infinity"), ("max", "-Infinity")) for at in (["0", "i"], ["i", "0"])]
        return [*(kernel("v", "a", [n, n], body, "v" if k else "a") for k, body in enumerate(passes)),
                kernel("r", "a, v", [n, n], "return a[y][x] - v[y][x];")]

    def peer(self, *inputs: Array) -> Array:
        import torch  # type: ignore[import]
        v = inputs[0]
        for pick, axis in product((torch.minimum, torch.maximum), (1, 0)):
            v = reduce(pick, [shifted(v, along(axis, 2, i), self.border) for i in range(-self.radius, self.radius + 1)])
        return inputs[0] - v


class Pyramid(Kind):
    """One level of a Laplacian pyramid: the input, less its blur at half the size."""

    def inputs(self, n: int) -> Shapes:
        return {"a": [2 * n, 2 * n]}

    def steps(self, n: int) -> list[Step]:
        return [kernel("h", "a", [n, 2 * n], "return (a[y][2 * x - 1] + 2 * a[y][2 * x] + a[y][2 * x + 1]) / 4;"),
                kernel("v", "h", [n, n], "return (h[2 * y - 1][x] + 2 * h[2 * y][x] + h[2 * y + 1][x]) / 4;"),
                kernel("r", "a, v", [2 * n, 2 * n], "return a[y][x] - v[Math.floor(y / 2)][Math.floor(x / 2)];")]

    def peer(self, *inputs: Array) -> Array:
        a, = inputs
        h = (shifted(a, [0, -1]) + 2 * a + shifted(a, [0, 1]))[:, ::2] / 4
        v = (shifted(h, [-1, 0]) + 2 * h + shifted(h, [1, 0]))[::2] / 4
        return a - v.repeat_interleave(2, 0).repeat_interleave(2, 1)
