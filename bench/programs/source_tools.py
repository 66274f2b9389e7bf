"""Python working on Python: reading files, tokenizing, parsing, walking trees, compiling and running unit tests."""

import ast
import dis
import inspect
import io
import marshal
import tokenize
import unittest
from collections import Counter
from pathlib import Path
from unittest import mock

MODULES = ["argparse", "dataclasses", "enum", "fractions", "textwrap", "typing"]
LIBRARY = Path(ast.__file__).parent


def analyse(name: str) -> bool:
    with open(LIBRARY / f"{name}.py", encoding="utf-8") as file:
        source = "".join(line for line in file)
    tokens = Counter(token.string for token in tokenize.generate_tokens(io.StringIO(source).readline))
    tree = ast.parse(source)
    nodes = Counter(type(node).__name__ for node in ast.walk(tree))
    code = marshal.loads(marshal.dumps(compile(source, name, "exec")))
    assert compile(ast.unparse(tree), name, "exec").co_names == code.co_names
    return tokens["return"] == nodes["Return"] and any(step.opname == "STORE_NAME" for step in dis.Bytecode(code))


class Checks(unittest.TestCase):
    def test_mock_records_calls(self) -> None:
        service = mock.Mock(return_value=3)
        self.assertEqual(service(1, key=2), 3)
        service.assert_called_once_with(1, key=2)

    def test_signature_binds(self) -> None:
        with self.assertRaises(TypeError):
            inspect.signature(analyse).bind(1, 2)


print([analyse(name) for name in MODULES])
suite = unittest.TestSuite(unittest.defaultTestLoader.loadTestsFromTestCase(Checks) for _ in range(200))
print(unittest.TextTestRunner(stream=io.StringIO()).run(suite))
