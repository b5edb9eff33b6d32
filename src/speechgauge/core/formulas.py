"""A score written as arithmetic on summed counts, such as ``errors / words``.

A run stores the text, so it is read here and never given to ``eval``.
"""

import ast
import functools
import math
import operator
from collections.abc import Callable, Mapping
from typing import Any

from speechgauge.core.errors import OptionError

_LONGEST = 500
_OPERATORS: dict[type[ast.AST], Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
}
# Each with the number of its arguments.
_FUNCTIONS: dict[str, tuple[Callable[..., float], int]] = {
    "min": (min, 2),
    "max": (max, 2),
    "abs": (abs, 1),
    "sqrt": (math.sqrt, 1),
    "exp": (math.exp, 1),
    "log": (math.log, 1),
    "log10": (math.log10, 1),
}

_Part = Callable[[Mapping[str, Any]], float]


class Formula:
    """``names`` are the counts that it reads."""

    def __init__(self, text: str) -> None:
        self.names: list[str] = []
        try:
            self._whole = self._part(ast.parse(text.strip(), mode="eval").body)
        except (SyntaxError, ValueError, OverflowError):
            raise _refusal(text) from None
        if not self.names:
            raise _refusal(text)

    def __call__(self, totals: Mapping[str, Any]) -> float:
        """NaN where it is undefined, as after a division by 0."""
        try:
            value = self._whole(totals)
        except (ArithmeticError, ValueError):
            return math.nan
        return value if math.isfinite(value) else math.nan

    def _part(self, node: ast.AST) -> _Part:
        match node:
            case ast.Name(name):
                self.names.append(name)
                return lambda totals: float(totals[name])
            case ast.Constant(int() | float() as given):
                number = float(given)
                return lambda totals: number
            case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
                function, arguments = _OPERATORS[type(sign)], [left, right]
            case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
                function, arguments = _OPERATORS[type(sign)], [operand]
            case ast.Call(ast.Name(name), arguments, []) if name in _FUNCTIONS:
                function, wanted = _FUNCTIONS[name]
                if len(arguments) != wanted:
                    raise ValueError
            case _:
                raise ValueError
        parts = [self._part(argument) for argument in arguments]
        return lambda totals: function(*(part(totals) for part in parts))


def read_formula(text: Any) -> Formula:
    if not isinstance(text, str) or len(text) > _LONGEST:
        raise _refusal(text)
    return _known_formula(text)


_known_formula = functools.cache(Formula)


def _refusal(given: Any) -> OptionError:
    return OptionError(
        f'A formula is a text such as "errors / words", not {given!r:.80}. In up to {_LONGEST} '
        "characters it can have the names of counts, numbers, + - * / **, min and max of two "
        "values, abs, sqrt, exp, log and log10."
    )
