{% raw -%}
name: Test

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        python: ["3.11", "3.13"]
    env:
      AIA_SOURCE: ${{ vars.AIA_SOURCE }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: pip install "${AIA_SOURCE:?Set this repository variable to the git URL of AIA}" '.[test]'
      - run: pytest
{%- endraw %}
