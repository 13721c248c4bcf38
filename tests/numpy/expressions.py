"""Expressions for the calculator, and what NumPy says that they give."""
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

Array: TypeAlias = npt.NDArray[Any]
Shape: TypeAlias = tuple[int, ...]
Number: TypeAlias = bool | int | float

TYPES: dict[str, type] = {
    "bool": np.bool_, "u8": np.uint8, "i8": np.int8, "u16": np.uint16, "i16": np.int16, "i32": np.int32,
    "u32": np.uint32, "i64": np.int64, "u64": np.uint64, "f32": np.float32, "f64": np.float64}
REALS = ("f32", "f64")
INTEGERS = tuple(name for name in TYPES if name[0] in "iu")


def type_of(array: Array) -> str:
    return next(name for name, own in TYPES.items() if array.dtype == own)


def limits(dtype: str) -> tuple[int, int]:
    if dtype == "bool":
        return 0, 1
    info: Any = np.iinfo(np.dtype(TYPES[dtype]))
    return int(info.min), int(info.max)


class Refusal(Exception):
    """In place of a result: an InvalidError is due, with each of these texts in its message."""


@dataclass
class Expression:
    """A call, or without a name an input, beside its value."""
    value: Array | Refusal
    name: str = ""
    operands: tuple["Expression | Number", ...] = ()
    options: dict[str, Any] = field(default_factory=dict)
    #: The error that is allowed in each element.
    tolerance: Array | float = 0
    #: Whether a pipeline can hold it.
    records: bool = True
    #: It is a view of one input, which a pipeline is given ready made.
    outside: bool = False

    @property
    def array(self) -> Array:
        assert not isinstance(self.value, Refusal)
        return self.value


Operand: TypeAlias = Expression | Number


def call(name: str, operands: list[Operand], oracle: Callable[[], Any], **options: Any) -> Expression:
    """The oracle gives an array of the right type, or raises Refusal."""
    try:
        with np.errstate(all="ignore"):
            return Expression(np.asarray(oracle()), name, tuple(operands), options)
    except Refusal as refusal:
        return Expression(refusal, name, tuple(operands), options)


def roughly(expression: Expression, scale: Array | float = 1) -> Expression:
    """Allows floats the error of a kernel's Math, relative to the larger of the result and the scale."""
    if not isinstance(expression.value, Refusal) and type_of(expression.value) in REALS:
        share = 1e-5 if type_of(expression.value) == "f32" else 1e-12
        expression.tolerance = share * np.fmax(scale, np.abs(expression.value.astype(float)))
    return expression


def value_of(operand: Operand) -> Array:
    return operand.array if isinstance(operand, Expression) else np.asarray(operand)


def whole(operand: Operand) -> Array:
    """As Python's integers, which never overflow."""
    value = value_of(operand)
    return (value.astype(np.uint8) if value.dtype == bool else value).astype(object)


def fitted(name: str, numbers: Any, dtype: str) -> Array:
    """Python's integers in a type that must hold them."""
    low, high = limits(dtype)
    if not all(low <= number <= high for number in np.asarray(numbers, object).flat):
        raise Refusal(name, dtype)
    return np.asarray(numbers, object).astype(TYPES[dtype])


def written(shape: Shape) -> str:
    return str(list(shape))


def promoted(name: str, operands: list[Operand]) -> str:
    """NumPy's common type, except that a float is f64 only beside a tensor of f64, and a whole number is i32."""
    types = [type_of(operand.array) for operand in operands if isinstance(operand, Expression)]
    if any(isinstance(operand, float) for operand in operands) or set(types) & set(REALS):
        return "f64" if "f64" in types else "f32"
    numbers = [operand for operand in operands if isinstance(operand, int) and not isinstance(operand, bool)]
    if numbers and set(types) <= {"bool"}:
        types.append("i32")
    bounds = [*numbers, *(bound for dtype in types for bound in limits(dtype)), 0]
    for dtype in TYPES:
        if dtype not in REALS and limits(dtype)[0] <= min(bounds) and max(bounds) <= limits(dtype)[1]:
            return dtype
    raise Refusal(name, "u64")
