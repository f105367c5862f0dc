{% import cookiecutter.kind ~ ".jinja" as kind with context -%}
"""{{ kind.summary() }}."""

{{ kind.plugin() }}
