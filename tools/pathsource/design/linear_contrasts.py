"""Linear combinations of coefficients, such as `(A + B) / 2 - C`. They are parsed, and never evaluated."""

import ast
import re
from fractions import Fraction

from pathsource.core.errors import InputError
from pathsource.core.messages import format_name_list
from pathsource.design.causes import DesignCause
from pathsource.design.formulas import MAX_LENGTH

_OPERAND = re.compile(r"`([^`]+)`|[^-+*/()`\s]+")
_NUMBER = re.compile(r"[0-9]{1,12}(\.[0-9]{0,20})?|\.[0-9]{1,20}")
_MAX_WEIGHT = 10**6

_Weights = dict[str | None, Fraction]  # by coefficient name; None is the constant


def parse_linear_contrast(text: str) -> dict[str, float]:
    """Return the non-zero weight of each name in `text`. A name with an operator in it needs backticks."""
    operands: dict[str, _Weights] = {}

    def replace_operand(match: re.Match[str]) -> str:
        placeholder = f"x{len(operands)}"
        is_number = _NUMBER.fullmatch(match[0])
        operands[placeholder] = (
            {None: Fraction(match[0])} if is_number else {match[1] or match[0]: Fraction(1)}
        )
        return f" {placeholder} "

    try:
        if len(text) > MAX_LENGTH:
            raise ValueError
        tree = ast.parse(" ".join(_OPERAND.sub(replace_operand, text).split()), mode="eval")
        weights = _collect_weights(tree.body, operands)
    except SyntaxError, ValueError, ZeroDivisionError, RecursionError, MemoryError:
        weights = {}
    nonzero = {name: weight for name, weight in weights.items() if weight and name is not None}
    if (
        weights.get(None)
        or not nonzero
        or not all(1 / _MAX_WEIGHT <= abs(weight) <= _MAX_WEIGHT for weight in nonzero.values())
    ):
        raise InputError(
            f"the contrast {format_name_list([text])} is not a weighted sum of coefficients. Use only their "
            "names, numbers, +, -, *, / and parentheses, as in '(A + B) / 2 - C'.",
            DesignCause.UNSUPPORTED_CONTRAST,
            contrast=text,
        )
    return {name: float(weight) for name, weight in nonzero.items()}


def _collect_weights(node: ast.expr, operands: dict[str, _Weights]) -> _Weights:
    """Return the weights of the expression `node`. Raise ValueError if it is not linear."""
    match node:
        case ast.Name(placeholder):
            return operands[placeholder]
        case ast.UnaryOp(ast.UAdd() | ast.USub() as sign, operand):
            return _scale_weights(
                _collect_weights(operand, operands), -1 if isinstance(sign, ast.USub) else 1
            )
        case ast.BinOp(left_node, operator, right_node):
            left, right = _collect_weights(left_node, operands), _collect_weights(right_node, operands)
            match operator:
                case ast.Add() | ast.Sub():
                    right = _scale_weights(right, -1 if isinstance(operator, ast.Sub) else 1)
                    return left | {name: left.get(name, 0) + weight for name, weight in right.items()}
                case ast.Mult() if left.keys() == {None}:
                    return _scale_weights(right, left[None])
                case ast.Mult() if right.keys() == {None}:
                    return _scale_weights(left, right[None])
                case ast.Div() if right.keys() == {None}:
                    return _scale_weights(left, 1 / right[None])
    raise ValueError


def _scale_weights(weights: _Weights, factor: Fraction | int) -> _Weights:
    return {name: weight * factor for name, weight in weights.items()}
