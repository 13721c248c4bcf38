"""Layers of convolutional networks, each as one kernel."""
from dataclasses import dataclass
from typing import Literal

from job import Array, Kind, Shapes, Step, kernel


@dataclass(frozen=True)
class Layer(Kind):
    """A convolution of square images of side n, with a bias and a rectifier. It is padded by half its window."""

    channels: int = 64
    filters: int = 64
    window: int = 3
    stride: int = 1
    dilation: int = 1
    groups: int = 1
    batch: int = 1
    channels_last: bool = False
    order: str = "cji"  # The loops from the outermost: over channels, rows and columns.
    border: Literal["read", "skip", "select"] = "read"  # How the kernel deals with what lies outside the image.

    @property
    def padding(self) -> int:
        return self.window // 2 * self.dilation

    def inputs(self, n: int) -> Shapes:
        def laid_out(count: int, channels: int, side: int) -> list[int]:
            return [count, side, side, channels] if self.channels_last else [count, channels, side, side]
        return {"a": laid_out(self.batch, self.channels, n),
                "w": laid_out(self.filters, self.channels // self.groups, self.window), "b": [self.filters]}

    def steps(self, n: int) -> list[Step]:
        side = (n - 1) // self.stride + 1
        depth = self.channels // self.groups
        if self.channels_last:
            grid = [self.filters, side, self.batch * side]
            place = f"f = x, column = y, row = z % {side}, image = Math.floor(z / {side})"
            pixel, weight = "a[image][v][u][first + c]", "w[f][j][i][c]"
        else:
            grid = [side, side, self.batch * self.filters]
            place = f"column = x, row = y, f = z % {self.filters}, image = Math.floor(z / {self.filters})"
            pixel, weight = "a[image][first + c][v][u]", "w[f][c][j][i]"
        loops = " ".join(f"for (let {name} = 0; {name} < {depth if name == 'c' else self.window}; {name}++)"
                         for name in self.order)
        inside = f"v >= 0 && v < {n} && u >= 0 && u < {n}"
        term = {"read": f"s += {weight} * {pixel};", "skip": f"if ({inside}) s += {weight} * {pixel};",
                "select": f"s += {weight} * ({inside} ? {pixel} : 0);"}[self.border]
        return [kernel("r", "a, w, b", grid, f"""
            const {place}, first = Math.floor(f / {self.filters // self.groups}) * {depth};
            let s = b[f];
            {loops} {{
              const v = {self.stride} * row + {self.dilation} * j - {self.padding};
              const u = {self.stride} * column + {self.dilation} * i - {self.padding};
              {term}
            }}
            return Math.max(s, 0);""")]

    def peer(self, *inputs: Array) -> Array:
        from torch.nn.functional import conv2d  # type: ignore[import]
        a, w, b = inputs
        if self.channels_last:
            a, w = a.permute(0, 3, 1, 2), w.permute(0, 3, 1, 2)
        result = conv2d(a, w, b, self.stride, self.padding, self.dilation, self.groups).relu()
        return result.permute(0, 2, 3, 1) if self.channels_last else result
