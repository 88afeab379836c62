"""The source keeps to one assignment a line, outside the compiled kernels."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "privmi"
KERNEL_DECORATORS = {"compiled", "register_jitable", "kernel", "inlined"}


def is_compiled(node):
    if not isinstance(node, ast.FunctionDef):
        return False
    decorators = {ast.unparse(decorator) for decorator in node.decorator_list}
    return bool(decorators & KERNEL_DECORATORS)


def is_packed(assignment):
    """Tell whether one statement sets several names that could each have a line."""
    if len(assignment.targets) > 1:
        return True
    target = assignment.targets[0]
    value = assignment.value
    if not isinstance(target, ast.Tuple):
        return False
    if isinstance(value, ast.Tuple):
        names = [ast.unparse(name) for name in target.elts]
        is_swap = names[::-1] == [ast.unparse(part) for part in value.elts]
        return not is_swap
    return isinstance(value, ast.GeneratorExp | ast.ListComp)


def packed_lines(node):
    if isinstance(node, ast.Assign) and is_packed(node):
        yield node.lineno
    if not is_compiled(node):
        for child in ast.iter_child_nodes(node):
            yield from packed_lines(child)


@pytest.mark.parametrize(
    ("code", "lines"),
    [
        ("a, b = 1, 2", [1]),
        ("a = b = 0", [1]),
        ("def f():\n    a, b = (g(x) for x in y)", [2]),
        ("a, b = divmod(7, 2)", []),
        ("a, b = b, a", []),
        ("@kernel\ndef f():\n    a, b = 1, 2", []),
    ],
)
def test_the_rule_tells_packed_lines_from_plain_ones(code, lines):
    assert list(packed_lines(ast.parse(code))) == lines


def test_the_package_has_one_assignment_a_line():
    files = sorted(PACKAGE.rglob("*.py"))
    assert files
    places = []
    for file in files:
        tree = ast.parse(file.read_text("utf-8"))
        places += [f"{file.relative_to(PACKAGE)}:{line}" for line in packed_lines(tree)]
    assert places == []
