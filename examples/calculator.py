"""Evaluates arithmetic exactly, by matching on its syntax tree: calculator.py "1/3 + 1/6"."""

import ast
import operator
import sys
from collections.abc import Callable
from fractions import Fraction

OPERATIONS: dict[type[ast.operator], Callable[[Fraction, Fraction], Fraction]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}


def evaluate(node: ast.expr) -> Fraction:
    match node:
        case ast.Constant(int() | float() as number):
            return Fraction(str(number))
        case ast.UnaryOp(ast.USub(), operand):
            return -evaluate(operand)
        case ast.BinOp(left, operation, right) if type(operation) in OPERATIONS:
            return OPERATIONS[type(operation)](evaluate(left), evaluate(right))
        case _:
            raise ValueError(f"not arithmetic: {ast.unparse(node)}")


for expression in sys.argv[1:] or ["1/3 + 1/6", "0.1 + 0.2", "-(2 - 9) * 1.5"]:
    print(expression, "=", evaluate(ast.parse(expression, mode="eval").body))
