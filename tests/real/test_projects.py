"""The tests of real projects, run by their own tools in the sandbox."""

import pytest

from support.projects import has_bubblewrap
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
