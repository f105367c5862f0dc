"""Rows and questions to run, and reading what comes of them."""

import csv
import json
from pathlib import Path


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def as_json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def table(name):
    with Path(name).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def numbered_sheet(rows):
    return "text\n" + "".join(f"row {number}\n" for number in range(rows))


def doublings(count):
    """Questions whose answer is twice the number in them."""
    return as_json_lines({"input": f"Double {number}.", "target": 2 * number} for number in range(count))


def number_in(question):
    return int(question.partition("Double ")[2].partition(".")[0])
