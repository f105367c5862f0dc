"""The tests of real projects, run by their own tools in the sandbox."""

import json
import re
from pathlib import Path

import pytest

from support.projects import has_bubblewrap, plain_git
from support.real_projects import PROJECTS, Installed, missing_programs
from support.standin import Reply


@pytest.fixture(params=PROJECTS)
def project(request, scratch_home):
    if not has_bubblewrap():
        pytest.skip("needs bubblewrap")
    if missing := missing_programs(PROJECTS[request.param]):
        pytest.skip(f"needs {', '.join(missing)}")
    return Installed(PROJECTS[request.param])


def calling(tool, **arguments):
    return Reply(tool_calls=[(tool, arguments)])


def test_the_check_fails_and_then_passes_in_the_sandbox(project, server):
    path, old, new = project.fix
    check = calling("run", command=project.check)
    server.replies.extend(
        [calling("run", command="id -u"), check, calling("edit", path=path, old=old, new=new), check]
    )
    result = project.aia("--sandbox", "fix the failing test")
    assert result.returncode == 0, result.stderr
    user, before, _, after = (text for role, text in server.requests[-1].turns if role == "tool")
    assert int(user.split("\n")[1]) != 0
    assert before.startswith(("[exit status 1", "[exit status 2]")) and project.passed not in before
    assert after.startswith("[exit status 0]") and project.passed in after, after


def test_compete_passes_the_right_fix_and_fails_the_wrong_one(project, server):
    """Each robot runs the check before its edit, so its copy holds what that built."""
    path, old, new = project.fix
    changes = {"gpt-4o-mini": "a * b", "gpt-4o": new}
    sound = {"reason": "It adds.", "weakens_check": False, "does_task": True, "rank": 1}

    def reply(request):
        if "<diff name=" in request.prompt:
            return json.dumps({"change_1": sound})
        edit = calling("edit", path=path, old=old, new=changes[request.model])
        steps = [calling("run", command=project.check), edit, "Done."]
        return steps[sum(role == "tool" for role, _ in request.turns)]

    server.default = reply
    result = project.aia("--sandbox", "-m", ",".join(changes), "--mode", f"compete {project.check}", "fix it")
    assert result.returncode == 0, result.stderr
    assert re.search(r"gpt-4o +passed +\+1 -1 in 1 file +sound", result.stderr), result.stderr
    assert re.search(r"gpt-4o-mini +failed \(exit status", result.stderr) and old in Path(path).read_text()
    plain_git("apply", input=result.stdout.encode())
    assert new in Path(path).read_text()
