"""Holds random calls of the operations on tensors against NumPy, directly and in pipelines."""
import argparse
import importlib
import json
import re
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from drawing import CASES, Draw
from expressions import TYPES, Array, Expression, Operand, Refusal, type_of


def encoded(operand: Operand, inputs: list[dict[str, Any]]) -> Any:
    if not isinstance(operand, Expression):
        return {"real": operand.hex()} if isinstance(operand, float) else operand
    if not operand.name:
        array = operand.array
        inputs.append({"dtype": type_of(array), "shape": array.shape, "bytes": list(array.tobytes())})
        return {"input": len(inputs) - 1}
    if operand.outside:
        own: list[dict[str, Any]] = []
        view = encoded(replace(operand, outside=False), own)
        inputs.append(own[0] | {"view": view})
        return {"input": len(inputs) - 1}
    return {"call": operand.name, "operands": [encoded(inner, inputs) for inner in operand.operands],
            "options": operand.options}


def shown(operand: Operand) -> str:
    if not isinstance(operand, Expression):
        return repr(operand)
    if not operand.name:
        return f"{type_of(operand.array)}{list(operand.array.shape)}{operand.array.ravel()[:4].tolist()}"
    options = (f"{name}={value}" for name, value in operand.options.items())
    return f"{operand.name}({', '.join((*map(shown, operand.operands), *options))})"


def difference(expression: Expression, answer: dict[str, Any]) -> str | None:
    wanted = expression.value
    if isinstance(wanted, Refusal):
        refused = "refusal" in answer and all(text in answer["refusal"] for text in wanted.args)
        return None if refused else f"an error with {wanted.args} is due, not {str(answer)[:200]}"
    if "bytes" not in answer:
        return str(answer)
    if (answer["dtype"], tuple(answer["shape"])) != (type_of(wanted), wanted.shape):
        return f"it is {answer['dtype']}{answer['shape']}, not {type_of(wanted)}{list(wanted.shape)}"
    if answer["dtype"] == "bool" and max(answer["bytes"], default=0) > 1:
        return "a boolean is neither 0 nor 1"
    got: Array = np.frombuffer(bytes(answer["bytes"]), TYPES[answer["dtype"]]).reshape(wanted.shape)
    right = (got == wanted) | ((got != got) & (wanted != wanted))
    if np.any(expression.tolerance):
        with np.errstate(all="ignore"):
            right |= np.isfinite(wanted) & (np.abs(got.astype(float) - wanted) <= expression.tolerance)
    if np.all(right):
        return None
    place = np.unravel_index(np.argmin(right), wanted.shape)
    return f"at {place} it is {got[place]!r}, not {wanted[place]!r}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("calculator")
    parser.add_argument("backend")
    parser.add_argument("--seed", type=int, default=1, help="the first one")
    parser.add_argument("--count", type=int, default=10, help="the calls of each operation")
    parser.add_argument("--only", default=".*", help="a pattern for the operations' names")
    arguments = parser.parse_args()
    for file in sorted(Path(__file__).parent.glob("*_cases.py")):
        importlib.import_module(file.stem)

    counts: Counter[str] = Counter()
    with subprocess.Popen([arguments.calculator, arguments.backend], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True) as calculator:
        assert calculator.stdin and calculator.stdout
        for name in filter(re.compile(arguments.only).fullmatch, CASES):
            for seed in range(arguments.seed, arguments.seed + arguments.count):
                draw = Draw(f"{name} {arguments.backend} {seed}")
                draw.has_doubles = arguments.backend not in ("gl", "gles2")
                expression, inputs = CASES[name](draw), list[dict[str, Any]]()
                request = {"expression": encoded(expression, inputs), "pipeline": expression.records and seed % 2 == 0,
                           "inputs": inputs}
                print(json.dumps(request), file=calculator.stdin, flush=True)
                answer = json.loads(calculator.stdout.readline() or '{"failure": "the calculator has ended"}')
                problem = difference(expression, answer)
                counts["wrong" if problem else "refused rightly" if "refusal" in answer else "right"] += 1
                if problem:
                    print(f"--only {name} --seed {seed}: {shown(expression)}\n    {problem}", flush=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in counts.items()))
    sys.exit(1 if counts["wrong"] or not counts or calculator.returncode else 0)


if __name__ == "__main__":
    main()
