"""Random shapes, types and operands, and the list of the cases that draw them."""
import math
import random
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from expressions import REALS, TYPES, Array, Expression, Number, Shape, limits
from viewing import some_view

SPECIALS = (0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 1.5, 2.5, -2.5, math.inf, -math.inf, math.nan, 2.0**24, -2.0**31, 2.0**31,
            2.0**32, 2.0**63, 2.0**64, 255.5, -128.5, 8388607.5, 8388609.0)


class Draw(random.Random):
    has_doubles = True

    def dtype(self, among: Iterable[str] = tuple(TYPES)) -> str:
        types = [name for name in among if self.has_doubles or name != "f64"]
        return self.choice(types + ["f32"] * 3 * ("f32" in types))

    def shape(self, least_rank: int = 0, most_rank: int = 5, empty: bool = True) -> Shape:
        sizes = [self.choice((1, 2, 3, 4, 5)) for _ in range(self.randint(least_rank, most_rank))]
        if sizes and self.random() < 0.4 and math.prod(sizes) < 100:
            sizes[self.randrange(len(sizes))] = self.choice((8, 17, 33, 70))
        if sizes and empty and self.random() < 0.1:
            sizes[self.randrange(len(sizes))] = 0
        return tuple(sizes)

    def within(self, shape: Shape) -> Shape:
        """A shape that broadcasts to this one."""
        if self.random() < 0.4:
            return shape
        return tuple(1 if self.random() < 0.3 else size for size in shape[self.randint(0, len(shape)):])

    def number(self, dtype: str, wild: bool = False) -> Number:
        """Up to 9 in size, in quarters if it is a float. A wild one may come from anywhere in the type."""
        if dtype == "bool":
            return self.random() < 0.5
        if dtype in REALS:
            if not wild:
                return self.randint(-36, 36) / 4
            if self.random() < 0.3:
                return self.choice(SPECIALS)
            return float(TYPES[dtype](self.gauss(0, 1) * 2.0**self.choice((-20, -3, 0, 0, 1, 4, 12, 33))))
        low, high = limits(dtype)
        edge = self.choice((low, high, 1 << self.randrange(high.bit_length()), -1 << self.randrange(high.bit_length())))
        return min(max(edge + self.randint(-1, 1) if wild and self.random() < 0.5 else self.randint(-9, 9), low), high)

    def array(self, shape: Shape, dtype: str, wild: bool = False) -> Array:
        return np.array([self.number(dtype, wild) for _ in range(math.prod(shape))], TYPES[dtype]).reshape(shape)

    def holding(self, array: Array) -> Expression:
        """A tensor with these numbers. Half of the time it is a view, of a base that has others too."""
        if self.random() < 0.5:
            return Expression(array)
        return replace(some_view(self, array, self.randint(1, 3)), outside=self.random() < 0.5)

    def tensor(self, shape: Shape, dtype: str, wild: bool = False) -> Expression:
        return self.holding(self.array(shape, dtype, wild))


Case = Callable[[Draw], Expression]
CASES: dict[str, Case] = {}


def case(function: Case) -> Case:
    CASES[function.__name__] = function
    return function
