"""Disallowed combinations as engineers write them, such as `load + 2 * wind > 90 and bearing = fixed`.

Python's parser reads the formula, but nothing is executed: only the arithmetic listed here is carried out.
"""

import ast
import re
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from models_engine.arrays import Bools, Floats
from models_engine.errors import InputError
from models_engine.planning.space import Factor

MAX_LENGTH = 300
OPERATIONS: dict[type[ast.AST], np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
    ast.And: np.logical_and,
    ast.Or: np.logical_or,
    ast.Not: np.logical_not,
}


class Rule:
    """Tells which runs meet a condition.

    >>> Rule("Mid load^2 > 4", [Factor("mid load", 0, 5)])(np.array([[1.0], [3.0]]))
    array([False,  True])
    """

    def __init__(self, text: str, factors: Sequence[Factor]) -> None:
        if len(text) > MAX_LENGTH:
            raise InputError(f"A disallowed combination may have at most {MAX_LENGTH} characters.")
        self.factors = factors
        try:
            self.tree = ast.parse(self._as_python(text), mode="eval").body
            if self(np.zeros((1, len(factors)))).dtype != bool:
                raise ValueError
        except (SyntaxError, ValueError, KeyError, TypeError, OverflowError):
            known = ", ".join(f"{f.name} ({', '.join(f.levels)})" if f.levels else f.name for f in factors)
            raise InputError(
                f'Cannot read the disallowed combination "{text}". '
                f'Write a comparison such as "A + B > 1 and C = level" over these factors: {known}.'
            ) from None

    def __call__(self, runs: Floats) -> Bools:
        with np.errstate(all="ignore"):
            return np.broadcast_to(self._value(self.tree, runs), len(runs))

    def _as_python(self, text: str) -> str:
        # Names and levels may hold spaces and signs, so they are replaced before parsing, the longest first.
        for j, factor in sorted(enumerate(self.factors), key=lambda item: -len(item[1].name)):
            name = rf"(?i)(?<![\w.]){re.escape(factor.name)}"
            if not factor.levels:
                text = re.sub(rf"{name}(?!\w)", f"__{j}", text)
            for index, level in sorted(enumerate(factor.levels), key=lambda item: -len(item[1])):
                pattern = rf"""{name}\s*(!?)==?\s*["']?{re.escape(level)}["']?(?![\w.])"""
                text = re.sub(pattern, rf"(__{j} \g<1>= {index})", text)
        text = text.lower().replace("^", "**").replace("≤", "<=").replace("≥", ">=").replace("&", " and ")
        return re.sub(r"(?<![<>=!])=(?!=)", "==", text).strip()

    def _value(self, node: ast.expr, runs: Floats) -> Any:
        match node:
            case ast.Constant(value=int() | float() as number):
                return float(number)
            case ast.Name(id=name):
                return {f"__{j}": column for j, column in enumerate(runs.T)}[name]
            case ast.UnaryOp(op=op, operand=operand):
                return OPERATIONS[type(op)](self._value(operand, runs))
            case ast.BinOp(left=left, op=op, right=right):
                return OPERATIONS[type(op)](self._value(left, runs), self._value(right, runs))
            case ast.BoolOp(op=op, values=values):
                return reduce(OPERATIONS[type(op)], (self._value(value, runs) for value in values))
            case ast.Compare(left=left, ops=ops, comparators=others):
                sides = [self._value(side, runs) for side in (left, *others)]
                return reduce(np.logical_and, (OPERATIONS[type(op)](*sides[i : i + 2]) for i, op in enumerate(ops)))
        raise ValueError
