"""Iterations on a line, a square or a cube of side n."""
from dataclasses import dataclass

from job import Array, Border, Kind, Shapes, Step, along, faces, kernel, read, shifted
from products import dot, summed


@dataclass(frozen=True)
class Gradients(Kind):
    """Conjugate gradients for a shifted Laplacian."""

    rank: int = 2
    iterations: int = 20

    def inputs(self, n: int) -> Shapes:
        return {"u": [n] * self.rank, "r": [n] * self.rank}

    def steps(self, n: int) -> list[Step]:
        grid = [n] * self.rank
        a, b, p, r = (read(name, [0] * self.rank, n) for name in "abpr")

        def move(to: str, sign: str, *args: str) -> Step:
            return kernel(to, "a, b, top, bottom", grid, f"return {a} {sign} top[0] / bottom[0] * {b};", *args)
        around = " - ".join(read("p", at, n) for at in faces(self.rank))
        iteration = [kernel("ap", "p", grid, f"return {2 * self.rank}.01 * {p} - {around};"),
                     *dot("pap", "p", "ap", grid), *dot("rr", "r", "r", grid),
                     move("r", "-", "r", "ap", "rr", "pap"), *dot("next", "r", "r", grid),
                     move("u", "+", "u", "p", "rr", "pap"), move("p", "+", "r", "p", "next", "rr")]
        return [kernel("p", "r", grid, f"return {r};"), *(iteration * self.iterations)[:-1]]

    def peer(self, *inputs: Array) -> tuple[Array, ...]:
        u, r, p = inputs[0], inputs[1], inputs[-1]  # The first direction is the residual.
        ap = (2 * self.rank + 0.01) * p - sum(shifted(p, at) for at in faces(self.rank))
        rr = (r * r).sum()
        step = rr / (p * ap).sum()
        r = r - step * ap
        return u + step * p, r, r + (r * r).sum() / rr * p

    def expressions(self) -> list[str]:
        return ["grid gradients"]


@dataclass(frozen=True)
class DenseGradients(Kind):
    """The steps of conjugate gradients for a dense matrix, whose diagonal is raised by n."""

    iterations: int = 8

    def inputs(self, n: int) -> Shapes:
        return {"u": [n], "a": [n, n], "r": [n]}

    def steps(self, n: int) -> list[Step]:
        def inner(to: str, *args: str) -> Step:
            return kernel(to, "a, b", [1], summed(n, "a[k] * b[k]"), *args)

        def move(to: str, sign: str, *args: str) -> Step:
            return kernel(to, "a, b, top, bottom", [n], f"return a[x] {sign} top[0] / bottom[0] * b[x];", *args)
        iteration = [kernel("ap", "a, p", [n], summed(n, "a[x][k] * p[k]", f"s + {n} * p[x]")),
                     inner("pap", "p", "ap"), inner("rr", "r", "r"),
                     move("r", "-", "r", "ap", "rr", "pap"), inner("next", "r", "r"),
                     move("u", "+", "u", "p", "rr", "pap"), move("p", "+", "r", "p", "next", "rr")]
        return [kernel("p", "r", [n], "return r[x];"), *(iteration * self.iterations)[:-1]]

    def peer(self, *inputs: Array) -> tuple[Array, ...]:
        u, a, r, p = *inputs[:3], inputs[-1]
        ap = a @ p + len(p) * p
        step = (r @ r) / (p @ ap)
        after = r - step * ap
        return u + step * p, a, after, after + (after @ after) / (r @ r) * p

    def expressions(self) -> list[str]:
        return ["dense gradients"]


@dataclass(frozen=True)
class Jacobi(Kind):
    """Each cell becomes the mean of a cross around it, plus a source."""

    rank: int = 2
    radius: int = 1
    border: Border = "zero"
    iterations: int = 100

    def cross(self) -> list[list[int]]:
        offsets = [i for i in range(-self.radius, self.radius + 1) if i != 0]
        return [along(axis, self.rank, i) for axis in range(self.rank) for i in offsets]

    def inputs(self, n: int) -> Shapes:
        return {"u": [n] * self.rank, "f": [n] * self.rank}

    def steps(self, n: int) -> list[Step]:
        terms = [*(read("u", at, n, self.border) for at in self.cross()), read("f", [0] * self.rank, n)]
        body = f"return {1 / len(self.cross()):.9g} * ({' + '.join(terms)});"
        return [kernel("u", "u, f", [n] * self.rank, body)] * self.iterations

    def peer(self, *inputs: Array) -> tuple[Array, ...]:
        u, f = inputs
        return 1 / len(self.cross()) * (sum(shifted(u, at, self.border) for at in self.cross()) + f), f


@dataclass(frozen=True)
class Waves(Kind):
    """The wave equation, in which a step reads the last two."""

    iterations: int = 60

    def inputs(self, n: int) -> Shapes:
        return {"u0": [n, n], "u1": [n, n]}

    def steps(self, n: int) -> list[Step]:
        body = f"return u[y][x] - old[y][x] + 0.25 * ({' + '.join(read('u', at, n) for at in faces(2))});"
        return [kernel(f"u{1 - k % 2}", "u, old", [n, n], body, f"u{k % 2}", f"u{1 - k % 2}")
                for k in range(self.iterations)]

    def peer(self, *inputs: Array) -> tuple[Array, ...]:
        u, old = inputs
        return u - old + 0.25 * sum(shifted(u, at) for at in faces(2)), u
