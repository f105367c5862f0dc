"""Tells from a plugin's text that importing it has no effect, and that its hooks always give the same."""

from __future__ import annotations

import ast
import sys


def only_declares(source: bytes) -> bool:
    """Whether the module is just imports of AIA and the standard library, constants and functions."""
    try:
        return all(map(_is_declaration, ast.parse(source).body))
    except (SyntaxError, ValueError):
        return False


def _is_declaration(statement: ast.stmt) -> bool:
    match statement:
        case ast.Import(names):
            return all(_is_familiar(alias.name) for alias in names)
        case ast.ImportFrom(str(module), level=0):
            return _is_familiar(module)
        case ast.Assign([ast.Name()], value) | ast.AnnAssign(ast.Name(), value=ast.expr() as value):
            return _calls_nothing(value)
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            is_steady = not statement.decorator_list or _returns_a_fixed_list(statement.body)
            return is_steady and _calls_nothing(statement.args)
    return _is_docstring(statement)


def _calls_nothing(code: ast.AST) -> bool:
    return not any(isinstance(node, ast.Call) for node in ast.walk(code))


def _is_familiar(module: str) -> bool:
    return module.partition(".")[0] in {"aia", *sys.stdlib_module_names}


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _returns_a_fixed_list(body: list[ast.stmt]) -> bool:
    match [statement for statement in body if not _is_docstring(statement)]:
        case [ast.Return(ast.List(items))]:
            return all(isinstance(item, ast.Call) for item in items)
    return False
