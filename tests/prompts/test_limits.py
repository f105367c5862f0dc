"""Whatever would loop, grow or hang stops with a message, under caps on memory and CPU time."""

import os
import resource
import sys

import pytest

STEPS = "limits.template_steps"
DOUBLING = "<% a = ['x'] %><% 99.times do %><% a = [a, a] %><% end %>"
ANCHORS = "".join(f"  a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
RUNAWAYS = {
    "<% 9999.times do %><% 9999.times do %><% end %><% end %>": STEPS,
    "<% (1..10**18).each do |n| %><% end %>": STEPS,
    "<% range(10**30).each do |n| %><% end %>": STEPS,
    "<% s = 'xx' %><% 99.times do %><% s += s %><% end %>": STEPS,
    '<% s = "xx" %><% 99.times do %><% s = "#{s}#{s}" %><% end %>': STEPS,
    "<% s = 'x' * 9999999 %><% 9999.times do %><%= s %><% end %>": STEPS,
    "<% s = 'x' * 9999999 %><% 9999.times do %><%= 'xy' in s %><% end %>": STEPS,
    DOUBLING + "<%= a %>": STEPS,
    DOUBLING + "<%= a == a[0] %>": STEPS,
    f"---\nparameters:\n  a0: &a0 [x]\n{ANCHORS}---\n<%= a59 %>": STEPS,
    "---\nparameters:\n  a: &a [*a]\n---\n<%= a %>": STEPS,
    "<%= 'x' * 10**10 %>": STEPS,
    "<%= 10**10 * [1] %>": STEPS,
    "<%= 9**9**9 %>": STEPS,
    "<%= 'x'.ljust(10**10) %>": STEPS,
    "<%= ['x'] | map('center', 10**10) %>": STEPS,
    "<%= 'x' | indent(10**10) %>": STEPS,
    "<%= '%9999999999d' % 1 %>": STEPS,
    "<%= '%.9999999999f' | format(1) %>": STEPS,
    "<% s = 'x' * 99999 %><%= s.gsub('x', s) %>": STEPS,
    "<% s = 'x' * 99999 %><%= s | join(s) %>": STEPS,
    "<%= ('é€ ' * 6000000).split %>": STEPS,
    "<%= ('€' * 19000000) | list %>": STEPS,
    "<% 99999.times do %><%= include 'leaf.md' %><% end %>": STEPS,
    "<% n = 3 %><% 99.times do %><% n *= n %><% end %>": "grew past 4096 bits",
    "<%= " + "(" * 3000 + "1" + ")" * 3000 + " %>": "nests too deeply",
    "<%= 'x' * 21 * 1024 * 1024 %>": "limits.input_mb",
    "$(yes)": "limits.input_mb",
    "/insert /dev/zero": "limits.input_mb",
    "/include ping.md": "Include cycle: ping.md -> pong.md -> ping.md",
    "/include level0.md": "limits.include_depth",
}


def capped():
    resource.setrlimit(resource.RLIMIT_CPU, (40, 40))
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (500 << 20, 500 << 20))


def test_runaway_prompts_stop_and_the_chat_goes_on(aia, server, prompt, write):
    prompt("leaf", "")
    prompt("ping", "<%= include 'pong.md' %>")
    prompt("pong", "/include ping.md")
    for level in range(25):
        prompt(f"level{level}", f"/include level{level + 1}.md")
    lines = [f"/include {prompt(f'case{n}', text)}\n" for n, text in enumerate(RUNAWAYS)]
    script = write(
        "script", "".join(lines) + "<% 9999.times do %><% 9999.times do %><% end %><% end %>\nstill here"
    )
    result = aia("--script", script, preexec_fn=capped)
    errors = [line for line in result.stderr.splitlines() if line.startswith("Error")]
    for (text, expected), error in zip([*RUNAWAYS.items(), ("typed", STEPS)], errors, strict=True):
        assert expected in error, text
    assert [request.prompt for request in server.requests] == ["still here"]
    assert result.returncode == 1


def test_a_pipeline_cycle_and_oversized_input_are_refused(aia, server, prompt, write):
    prompt("a", "---\nnext: b\n---\nA")
    prompt("b", "---\npipeline: [c, a]\n---\nB")
    prompt("c", "C")
    assert "Pipeline cycle: a -> b -> c -> a." in aia("a", preexec_fn=capped).stderr
    with write("huge.log", "").open("wb") as file:
        file.truncate(10**10)
    assert "huge.log is larger than 20 MB" in aia("c", "huge.log", preexec_fn=capped).stderr
    assert "Standard input is larger than 20 MB" in aia("c", input="x" * (21 << 20), preexec_fn=capped).stderr
    assert not server.requests


def test_a_command_that_never_ends_is_killed(chat, render):
    chat.start(command_seconds=0.5)
    assert "line 1: `echo $$ > pid; exec sleep 999` did not end" in render("$(echo $$ > pid; exec sleep 999)")
    with open("pid") as file, pytest.raises(ProcessLookupError):
        os.kill(int(file.read()), 0)


def test_an_honest_large_job_fits(render, prompt):
    prompt("rows", "".join(f"row {n}\n" for n in range(10_000)))
    loop = "<% rows = insert('rows.md').lines %><% rows.each_with_index do |row, i| -%>\n"
    text = render(loop + "<%= i + 1 %>/<%= rows.length %> <%= row.strip.upcase %>\n<% end %>")
    assert text.endswith("\n10000/10000 ROW 9999")
    prompt("big", "x" * (19 << 20))
    assert len(render("<%= insert 'big.md' %>")) == 19 << 20
