"""A model that can play every part in every mode, for tests and benchmarks."""

import json
import re

from aia import MessageAdded, unfinished_turn


def design(layers=3, files=2):
    return {
        "stack": "Python 3.11, Flask 3",
        "interfaces": "store.load(id: int) -> Task",
        "layers": [
            {
                "name": f"layer{n}",
                "responsibility": f"Duty {n}",
                "files": [
                    {"path": f"part{n}/file{m}.py", "purpose": f"Purpose {n}.{m}"} for m in range(files)
                ],
            }
            for n in range(layers)
        ],
        "check": "true",
        "left_out": "",
    }


def tasks(*paths):
    return {
        "tasks": [{"path": path, "specialist": "coder", "instructions": f"Fill {path}"} for path in paths]
    }


def steps(*assignees):
    return {
        "steps": [
            {"title": f"Job {n}", "assignee": name, "instructions": f"Make part {n}"}
            for n, name in enumerate(assignees, 1)
        ]
    }


def play(prompt, layers=3, files=2):
    """The reply that the prompt's part calls for, or None where any prose will do."""
    if "sub-tasks that separate assistants" in prompt:
        return json.dumps({"subtasks": ["Cover licences", "Cover replication", "Cover cost"]})
    if "Decide which one specialist" in prompt:
        return json.dumps({"role": "tax_attorney", "instructions": "You know tax law."})
    if "Plan how the crew" in prompt:
        return json.dumps(steps("Tobor", "Zen"))
    if "architectural layers" in prompt:
        return json.dumps(design(layers, files))
    if "Break your layer" in prompt:
        layer = re.search(r'You lead the layer "layer(\d)"', prompt)[1]
        return json.dumps(tasks(*(f"part{layer}/file{m}.py" for m in range(files))))
    if writing := re.search(r"\nWrite (\S+)\. The other files", prompt):
        return f"````python\nprint({writing[1]!r})\n````"
    return None


def seen(request):
    """All the text in an in-process request."""
    return "\n".join([request.system, *(message.text for message in request.messages)])


def speakers(requests):
    return [request.robot for request in requests]


def killed(chat, line):
    """Types the line, and leaves the conversation as a kill at its first hang would."""
    steps = []
    with chat.session.subscribe(lambda event: isinstance(event, MessageAdded) and steps.append(event)):
        chat.type(line)
    chat.run(chat.session.rewind(unfinished_turn(steps), "resume"))


def stopped(chat, line):
    """Types the line, and presses Ctrl+C at its first hang."""
    chat.type(line)
