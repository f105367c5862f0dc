"""`/ruby` and `/python`: what the code prints, and then its last value, goes to the model."""

from __future__ import annotations

import sys

from aia import AiaError, Directive, Session, Setting, hookimpl
from aia_plugins.prompts._shared.ruby import ALLOW_RUBY

# Each reads the code from standard input, so no quoting is involved and `ps` does not show it.
_RUBY = """
begin
  value = TOPLEVEL_BINDING.eval($stdin.read, "code")
  puts value unless value.nil?
rescue ScriptError, StandardError => error
  abort "#{error.class}: #{error.message}"
end
"""
_PYTHON = """
import _ast, sys
sys.tracebacklimit = 0
tree, names = compile(sys.stdin.read(), "code", "exec", _ast.PyCF_ONLY_AST), {"__name__": "__main__"}
last = tree.body.pop().value if tree.body and isinstance(tree.body[-1], _ast.Expr) else None
exec(compile(tree, "code", "exec"), names)
value = last and eval(compile(_ast.Expression(last), "code", "eval"), names)
if value is not None:
    print(value)
"""


async def evaluate(session: Session, language: str, command: list[str], code: str) -> str:
    if not session.settings[f"flags.allow_{language}_eval"]:
        raise AiaError(
            f"/{language} runs code, so it is off. Start AIA with --allow-{language}-eval to use it."
        )
    if not code:
        raise AiaError(f"Usage: /{language} CODE")
    output = await session.inputs.command(command, input=code)
    if not output.strip():
        session.notice("The code gave no output.")
    return output


async def ruby(session: Session, code: str) -> str:
    return await evaluate(session, "ruby", ["ruby", "-E", "UTF-8", "-e", _RUBY], code)


async def python(session: Session, code: str) -> str:
    import shutil

    # The one on PATH has the packages of the user's project, which AIA's own lacks.
    program = "python3" if shutil.which("python3") else sys.executable
    return await evaluate(session, "python", [program, "-X", "utf8", "-c", _PYTHON], code)


@hookimpl
def aia_directives() -> list[Directive]:
    return [
        Directive("ruby", "Run Ruby and add its output (needs --allow-ruby-eval)", ruby, ("rb",), "CODE"),
        Directive(
            "python", "Run Python and add its output (needs --allow-python-eval)", python, ("py",), "CODE"
        ),
    ]


@hookimpl
def aia_options() -> list[Setting]:
    return [
        Setting(ALLOW_RUBY, bool, False, "Allow /ruby, and any Ruby in ERB", ("--allow-ruby-eval",)),
        Setting("flags.allow_python_eval", bool, False, "Allow /python", ("--allow-python-eval",)),
    ]
