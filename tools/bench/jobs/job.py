"""What a job is: a few plain kernels that feed each other, and the same job in PyTorch.

PyTorch is imported only inside the functions that use it, so a job can be written out where it is not installed.
"""
import statistics
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Callable, Literal

Array = Any  # Of PyTorch, or where it says so of NumPy.
Shapes = dict[str, list[int]]
Step = dict[str, Any]
Border = Literal["zero", "clamp", "wrap"]


class Kind(ABC):
    """A family of jobs. The fields of a subclass say how its members differ."""

    iterations = 1  # Above 1, `peer` is one iteration: it gives its next arguments, of which the first is the result.

    @abstractmethod
    def inputs(self, n: int) -> Shapes:
        """The shapes of the float32 inputs, outermost axis first."""

    @abstractmethod
    def steps(self, n: int) -> list[Step]:
        """The calls, of which the last gives the result."""

    @abstractmethod
    def peer(self, *inputs: Array) -> Any:
        """The job as a PyTorch user would write it."""

    def expressions(self) -> list[str]:
        """The names of those in expressions.cpp that do the same work."""
        return []


@dataclass(frozen=True)
class Job:
    name: str
    kind: Kind
    cpu: int  # n on a CPU.
    gpu: int


def kernel(to: str, parameters: str, output: list[int], body: str, *args: str | int) -> Step:
    """A call on a grid of `output` cells, x first. Its arguments are the values of the parameters' names by default."""
    source = f"function ({parameters}) {{ const {{x, y, z}} = this.thread; {body} }}"
    return {"to": to, "source": source, "output": output, "args": list(args) or parameters.split(", ")}


def total(to: str, of: str) -> Step:
    """polykern::sum, reshaped to one element of rank 1."""
    return {"to": to, "sum": of}


def read(name: str, offsets: list[int] | list[str], n: int, border: Border = "zero") -> str:
    """The text that reads a square or a cube of side n at the cell's own place plus offsets, outermost first."""
    def index(axis: str, offset: int | str) -> str:
        if offset in (0, "0"):
            return axis
        moved = f"{axis} + {offset}".replace("+ -", "- ")
        return {"zero": moved, "clamp": f"Math.min(Math.max({moved}, 0), {n - 1})",
                "wrap": f"({moved} + {n}) % {n}"}[border]
    return name + "".join(f"[{index(axis, offsets[k])}]" for k, axis in enumerate("zyx"[-len(offsets):]))


def shifted(a: Array, offsets: list[int], border: Border = "zero") -> Array:
    """What `read` reads, for every cell at once."""
    from torch.nn.functional import pad  # type: ignore[import]
    reach = max(abs(offset) for offset in offsets)
    margins = [reach] * (2 * a.dim())
    padded = pad(a, margins) if border == "zero" else \
        pad(a[None, None], margins, "replicate" if border == "clamp" else "circular")[0, 0]
    return padded[tuple(slice(reach + offset, reach + offset + size) for offset, size in zip(offsets, a.shape))]


def along(axis: int, rank: int, offset: Any) -> list[Any]:
    """Offsets that are 0 on the other axes."""
    return [offset if other == axis else 0 for other in range(rank)]


def faces(rank: int) -> list[list[int]]:
    """The offsets of a cell's nearest neighbours."""
    return [along(axis, rank, offset) for axis in range(rank) for offset in (-1, 1)]


def uniform(places: Array, seed: int) -> Array:
    """The numbers of input number `seed` at these int64 places, of NumPy or PyTorch. job.cpp has the same hash."""
    bits = (places + seed * 0x3779B1) * 0x2C1B3C6D & 0xFFFFFFFF
    bits = (bits ^ bits >> 15) * 0x297A2D39 & 0xFFFFFFFF
    bits = (bits ^ bits >> 13) * 0x2C1B3C6D & 0xFFFFFFFF
    return (bits >> 8) / 2**24


def agrees(ours: Array, theirs: Array) -> bool:
    """Whether two NumPy arrays differ by no more than another order of float32 operations explains."""
    return bool(abs(ours - theirs).max() <= 1e-3 * abs(theirs).max())


def median_ms(call: Callable[[], object], brief: bool) -> float:
    """A peer's time, with the warm-up and the length that polykern-jobs uses."""
    for seconds, fewest in ((0.08, 0), (0.12, 3)) if brief else ((0.5, 0), (0.7, 3)):
        times: list[float] = []
        while sum(times) < seconds or len(times) < fewest:
            start = time.perf_counter()
            call()
            times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)
