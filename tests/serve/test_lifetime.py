"""A server's token, limits, records and end."""

import json
import signal
import socket
import time

from aia import data_dir
from support.common import write_config
from support.served import Served, question, streamed
from support.standin import Reply


def wait_for_a_request(server):
    while not server.requests:
        time.sleep(0.01)


def test_a_token_is_made_once_and_kept_private(server):
    with Served(token=None) as first, Served(token=None) as second:
        path = data_dir() / "serve-token"
        first.token = second.token = path.read_text().strip()
        assert [each.fetch(question()).status for each in (first, second)] == [200, 200]
        assert path.stat().st_mode & 0o777 == 0o600
        assert first.token not in first.log


def test_sigterm_lets_an_answer_finish(server):
    server.script(Reply("The whole answer.", chunk=2, pace=0.05))
    with Served() as served:
        connection = served.open(question(stream=True))
        wait_for_a_request(server)
        served.process.send_signal(signal.SIGTERM)
        response = connection.getresponse()
        response.text = response.read().decode()
        assert (streamed(response), served.process.wait(30)) == ("The whole answer.", 0)


def test_ctrl_c_ends_it_at_once(server):
    server.script(Reply("Wait", end="stall"))
    with Served() as served:
        connection = served.open(question())
        wait_for_a_request(server)
        served.process.send_signal(signal.SIGINT)
        assert served.process.wait(30) == 130
        assert "Traceback" not in served.log
        connection.close()


def test_a_flood_is_refused(server):
    write_config("serve: {queue: 1}")
    server.script(Reply("Wait", end="stall"))
    with Served() as served:
        first = served.open(question())
        wait_for_a_request(server)
        assert served.fetch(question()).status == 429
        first.close()


def test_requests_are_counted_but_nothing_is_saved(aia, server):
    with Served("--mode", "/Verify") as served:  # spelled as only `--mode` takes it
        served.fetch(question("aia", "a private matter"))
        served.process.terminate()
        served.process.wait(30)
    assert '"input_tokens": 30' in aia("--usage", "--json").stdout
    assert not any(
        b"a private matter" in path.read_bytes() for path in data_dir().rglob("*") if path.is_file()
    )


def test_max_cost_bounds_the_server(server):
    server.default = Reply("OK", usage=(4000, 500))
    with Served("--max-cost", "0.001") as served:
        responses = [served.fetch(question()) for _ in range(4)]
    assert (responses[0].status, responses[-1].status) == (200, 429)
    assert json.loads(responses[-1].text)["error"]["code"] == "insufficient_quota"


def test_only_a_tool_that_is_named_is_offered(server, write):
    write("tools.py", "def clock():\n    'Tells the time.'\n\ndef wipe():\n    'Wipes the disk.'")
    write_config("serve: {tools: [clock]}")
    with Served("--tools", "tools.py") as served:
        served.fetch(question())
    assert server.requests[0].tools == ["clock"]


def test_a_port_that_is_taken_is_named(chat):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = chat.command("--serve", str(taken.getsockname()[1]))
    assert (result.returncode, "Address already in use" in result.stderr) == (1, True)


def test_a_mistake_in_the_config_stops_the_start(chat):
    write_config("serve: {models: {mine: {modle: gpt}}}")
    assert "serve.models: mine: Unknown setting 'modle'" in chat.command("--serve", "0").stderr


def test_a_stalled_upload_does_not_hold_off_sigterm(server):
    with Served() as served:
        stalled = served.open(b"{", content_length="99")
        served.fetch(None, "/v1/models")  # by its answer, the server has begun on the other
        served.process.terminate()
        assert stalled.getresponse().status == 408
        served.process.wait(30)
