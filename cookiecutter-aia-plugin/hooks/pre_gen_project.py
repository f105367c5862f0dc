"""Stops before anything is written if the name would not make a package."""

import re
import sys

NAME = r"""{{ cookiecutter.name }}"""

if not re.fullmatch(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*", NAME):
    sys.exit(f"'{NAME}' cannot name a plugin. Use lower-case letters, digits and hyphens, as in word-count.")
if NAME in ("chat", "plugins"):
    sys.exit(f"'{NAME}' cannot name a plugin: its package would replace a part of AIA.")
