"""What a request costs `aia --serve`, beside `aichat --serve` and the LiteLLM proxy."""

import http.client
import json
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from support.servers import free_port

from . import GPT, Bench, Program, Reply, Skip, StandIn
from .bench_plugins import held_by
from .harness import peers

TOKEN = "sk-bench-0123456789abcdef"
ANSWER = "Sunlight scatters off the air, and blue light scatters the most. " * 3
BATCH = 300


class Service:
    """A contender that serves OpenAI's API on a port."""

    def __init__(self, bench: Bench, program: Program, model: str, *args: str) -> None:
        self.port = free_port()
        self.model = model
        command = [program.command, *(each.format(port=self.port) for each in args)]
        quiet = subprocess.DEVNULL
        self.process = subprocess.Popen(
            command, env=program.env, cwd=program.home, stdin=quiet, stdout=quiet, stderr=quiet
        )
        bench.callback(self.process.wait)
        bench.callback(self.process.kill)
        deadline = time.monotonic() + 120
        while True:
            try:
                self.ask(self.connect())
                return
            except ConnectionError:
                if self.process.poll() is not None or time.monotonic() > deadline:
                    raise
                time.sleep(0.1)

    def connect(self) -> http.client.HTTPConnection:
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)

    def ask(self, connection: http.client.HTTPConnection, *, stream: bool = True) -> float:
        """Makes one request, and returns when its first word came."""
        body = {"model": self.model, "messages": [{"role": "user", "content": "why?"}], "stream": stream}
        headers = {"authorization": f"Bearer {TOKEN}", "content-type": "application/json"}
        connection.request("POST", "/v1/chat/completions", json.dumps(body).encode(), headers)
        response = connection.getresponse()
        for line in response:
            if b"Sunlight" in line:
                first_word = time.monotonic()
                response.read()
                return first_word
        raise RuntimeError(f"No answer, but status {response.status}")

    def cpu_seconds(self) -> float:
        threads = Path(f"/proc/{self.process.pid}/task").glob("*/schedstat")
        return sum(int(each.read_text().split()[0]) for each in threads) / 1e9

    def cpu_for_a_request(self, count: int, *, stream: bool) -> float:
        connection = self.connect()
        before = self.cpu_seconds()
        for _ in range(count):
            self.ask(connection, stream=stream)
        return (self.cpu_seconds() - before) / count


def aia_service(bench: Bench, upstream: StandIn) -> Service:
    if not Path("/proc/self/schedstat").exists():
        raise Skip("needs /proc")
    return Service(bench, bench.aia(upstream, AIA_SERVE__TOKEN=TOKEN), GPT, "--serve", "{port}")


def litellm_service(bench: Bench, upstream: StandIn) -> Service:
    offline = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_OFFLINE_MODE": "true"}
    proxy = Program(
        peers.litellm_proxy(), bench.folder(), {**upstream.env, **offline, "LITELLM_MASTER_KEY": TOKEN}
    )
    route = {"model": f"openai/{GPT}", "api_base": f"{upstream.url}/v1"}
    proxy.write("proxy.yml", json.dumps({"model_list": [{"model_name": GPT, "litellm_params": route}]}))
    return Service(bench, proxy, GPT, "--config", "proxy.yml", "--host", "127.0.0.1", "--port", "{port}")


def bench_serving(bench: Bench) -> None:
    upstream = bench.serve(ANSWER)
    aia = aia_service(bench, upstream)
    aichat = Service(bench, bench.aichat(upstream), f"openai:{GPT}", "--serve", "127.0.0.1:{port}")
    litellm = litellm_service(bench, upstream)
    for kind, stream in {"streamed": True, "whole": False}.items():
        ours, aichats, litellms = bench.medians(
            partial(aia.cpu_for_a_request, BATCH, stream=stream),
            partial(aichat.cpu_for_a_request, BATCH // 10, stream=stream),
            partial(litellm.cpu_for_a_request, BATCH // 10, stream=stream),
            rounds=3,
        )
        bench.ratio(f"CPU for a served request, {kind}", ours, aichats, of="aichat --serve", goal=None)
        bench.ratio(f"CPU for a served request, {kind}", ours, litellms, of="the LiteLLM proxy", goal=None)


def bench_served_first_word(bench: Bench) -> None:
    upstream = bench.serve(Reply(ANSWER[:32], pace=0.002))
    aia = aia_service(bench, upstream)
    direct = Service.__new__(Service)
    direct.port, direct.model = int(upstream.url.rpartition(":")[2]), GPT

    def wait(service: Service) -> float:
        connection = service.connect()
        starts_and_ends = [(time.monotonic(), service.ask(connection)) for _ in range(50)]
        return statistics.median(end - start for start, end in starts_and_ends)

    through_aia, straight = bench.medians(partial(wait, aia), partial(wait, direct), rounds=3)
    bench.limit("Delay that --serve adds to the first word", through_aia - straight, goal=0.005)


def bench_served_for_long(bench: Bench) -> None:
    upstream = bench.serve(ANSWER[:16])
    aia = aia_service(bench, upstream)

    def held_after(requests: int) -> tuple[float, int, int]:
        with ThreadPoolExecutor(4) as clients:
            list(clients.map(lambda _: aia.cpu_for_a_request(requests // 4, stream=True), range(4)))
        time.sleep(0.5)
        return held_by(aia.process.pid)

    before = held_after(8_000)  # until then, the usage database fills its 2 MB of page cache
    now = held_after(10_000)
    bench.ratio("Memory after 10,000 more requests", now[0], before[0], of="before", goal=1.05, unit="MB")
    bench.ratio("Threads after them", now[1], before[1], of="before", goal=1, unit="")
    bench.ratio("Open files after them", now[2], before[2], of="before", goal=1, unit="")


CHILDREN = """
import asyncio, os, sys, time
from aia import Session, config_dir

async def main():
    async with Session("gpt-4o-mini") as root:
        started = time.process_time()
        for _ in range(2000):
            async with root.child():
                pass
        each = (time.process_time() - started) / 2000
        children = [root.child() for _ in range(100)]
        for child in children:
            await child.start()
        (config_dir() / "plugins").mkdir(parents=True, exist_ok=True)
        started = time.perf_counter()
        (config_dir() / "plugins/example.py").write_text(sys.argv[1] + f"# {os.getpid()}")
        await asyncio.gather(*(child.enter("/count these words") for child in children))
        print(each, time.perf_counter() - started)
        os.unlink(config_dir() / "plugins/example.py")

asyncio.run(main())
"""


def bench_shared_host(bench: Bench) -> None:
    from support.examples import EXAMPLE

    python = Program(Path(sys.executable), bench.folder(), bench.serve().env)

    def figures() -> tuple[float, ...]:
        python.run("-c", CHILDREN, EXAMPLE)
        return tuple(map(float, python.output.split()))

    [(each, live)] = bench.medians(figures, rounds=3)
    bench.limit("One more conversation on a shared host", each, goal=0.0005)
    bench.limit("A saved plugin is live in 100 open conversations", live, goal=0.15)
