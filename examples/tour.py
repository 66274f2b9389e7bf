"""A short tour: Imugi runs a program, then shows the stages that a line of Python goes through."""

import ast
import dis
import io
import sys
import tokenize

SOURCE = "print('hello', 6 * years, sep=', ')"

print(f"This is Python {sys.version}")
print(f"\nSource\n    {SOURCE}")

print("\nTokens")
tokens = tokenize.generate_tokens(io.StringIO(SOURCE).readline)
print("   ", *(token.string for token in tokens if token.string), sep="  ")

print("\nSyntax tree")
print(ast.dump(ast.parse(SOURCE, mode="eval").body, indent=4))

print("\nBytecode")
code = compile(SOURCE, "<tour>", "eval")
dis.dis(code)

print("\nResult")
eval(code, {"years": 7})

print("\nRun a program of your own with: make run ARGS=program.py")
