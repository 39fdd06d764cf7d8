"""Exact arithmetic, on fractions. The expression is parsed, never run."""

import ast
import math
import operator
import re
from collections.abc import Callable
from decimal import Decimal, localcontext
from fractions import Fraction
from typing import Annotated, Any

from pydantic import Field

from tillkeeper.tools.definitions import Tool, ToolError

PLACES = 10  # of a result that does not end sooner
OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.USub: operator.neg,
}
FUNCTIONS: dict[str, Callable[..., Any]] = {"min": min, "max": max, "floor": math.floor, "ceil": math.ceil}
NUMBER = re.compile(r"\d+(?:\.\d+)?")


@Tool
def calculator(
    expression: Annotated[str, Field(max_length=200), "Such as (30 - 12.50) * 3 / 4, with no signs or separators"],
    decimals: Annotated[int | None, Field(ge=0, le=PLACES), "Round half up to this many places: 2 for money"] = None,
) -> str:
    """Work out + - * / ( ) min max floor ceil exactly, on numbers that you have found."""
    source = expression.strip()
    try:
        exact = _value(ast.parse(source, mode="eval").body, source)
    except ZeroDivisionError:
        raise ToolError("That divides by zero.", code="invalid_arguments") from None
    except (SyntaxError, TypeError, ValueError):
        raise ToolError("Use plain numbers, + - * / ( ), min, max, floor and ceil.", code="invalid_arguments") from None
    places = PLACES if decimals is None else decimals
    units = math.floor(abs(exact) * 10**places + Fraction(1, 2))
    with localcontext(prec=500):
        rounded = Decimal(-units if exact < 0 else units).scaleb(-places)
        return f"{rounded.normalize() if decimals is None else rounded:f}"


def _value(node: ast.expr, source: str) -> Fraction:
    match node:
        case ast.Constant() if NUMBER.fullmatch(written := ast.get_source_segment(source, node) or ""):
            return Fraction(written)
        case ast.BinOp() if type(node.op) in OPERATORS:
            return Fraction(OPERATORS[type(node.op)](_value(node.left, source), _value(node.right, source)))
        case ast.UnaryOp() if type(node.op) in OPERATORS:
            return Fraction(OPERATORS[type(node.op)](_value(node.operand, source)))
        case ast.Call(func=ast.Name(id=name), keywords=[]) if name in FUNCTIONS:
            return Fraction(FUNCTIONS[name](*(_value(argument, source) for argument in node.args)))
    raise ValueError(source)
