"""How soon AIA answers, takes input and shows help, beside `llm`. Answers come over TLS."""

import ssl
from functools import partial
from pathlib import Path

from support.network import Authority

from . import CLAUDE, GPT, PROMPT, Bench, Cost, Program, Skip, StandIn

ANSWER = "Scattering"
QUESTION = "why is the sky blue?"
MODELS = {"OpenAI": GPT, "Claude": CLAUDE}
COMPATIBLE = ("gemini", "openrouter", "groq", "deepseek", "mistral", "xai")
LLM_PROMPT = "\n> "
# Before the first message. It is a quick typist's, so that loading in the background gains little.
TYPING_TIME = 0.5


def one_shot(program: Program, model: str) -> partial[Cost]:
    return partial(program.run, "-m", model, QUESTION, expect=ANSWER)


def over_tls(bench: Bench) -> tuple[StandIn, dict[str, str]]:
    """A server that speaks TLS, and the variable that has a client load the system's certificates and its."""
    if not (system := ssl.get_default_verify_paths().cafile):
        raise Skip("needs the system's certificates in a file")
    authority = Authority(bench.folder())
    bundle = bench.folder() / "certificates.pem"
    bundle.write_bytes(Path(system).read_bytes() + authority.file.read_bytes())
    return bench.serve(ANSWER, tls=authority.tls), {"SSL_CERT_FILE": str(bundle)}


def bench_one_shot(bench: Bench) -> None:
    server, trust = over_tls(bench)
    for vendor, model in MODELS.items():
        aia, llm = bench.aia(server, **trust), bench.llm(server, claude=model == CLAUDE, **trust)
        ours, theirs = bench.medians(one_shot(aia, model), one_shot(llm, model))
        bench.ratio(f"One-shot answer, {vendor}", ours.wall, theirs.wall, of="llm", goal=0.3)
        bench.ratio(f"One-shot memory, {vendor}", ours.memory, theirs.memory, of="llm", goal=0.75, unit="MB")


def bench_chat(bench: Bench) -> None:
    server, trust = over_tls(bench)

    def chat(program: Program, command: str, prompt: str, model: str) -> tuple[float, float]:
        with program.terminal(command, "-m", model) as terminal:
            ready = terminal.expect(prompt)
            terminal.idle(TYPING_TIME)
            return ready, terminal.ask(QUESTION, until=ANSWER)

    for vendor, model in MODELS.items():
        aia, llm = bench.aia(server, **trust), bench.llm(server, claude=model == CLAUDE, **trust)
        ours, theirs = bench.medians(
            partial(chat, aia, "--chat", PROMPT, model), partial(chat, llm, "chat", LLM_PROMPT, model)
        )
        bench.ratio(f"Chat ready, {vendor}", ours[0], theirs[0], of="llm", goal=0.25)
        bench.ratio(f"First answer after Enter, {vendor}", ours[1], theirs[1], of="llm", goal=1)


def bench_compatible_services(bench: Bench) -> None:
    server = bench.serve(ANSWER)
    env = {f"{vendor.upper()}_API_BASE": f"{server.url}/v1" for vendor in COMPATIBLE}
    env |= {f"{vendor.upper()}_API_KEY": server.env["OPENAI_API_KEY"] for vendor in COMPATIBLE}
    aia = bench.aia(server, **env)
    models = [GPT, *(f"{vendor}/some-model" for vendor in COMPATIBLE)]
    openai, *others = bench.medians(*(one_shot(aia, model) for model in models))
    for vendor, cost in zip(COMPATIBLE, others, strict=True):
        # "As fast", with room for the noise between two runs of one command.
        bench.ratio(f"One-shot answer, {vendor}", cost.wall, openai.wall, of="OpenAI", goal=1.1)


def bench_help(bench: Bench) -> None:
    aia, llm = bench.aia(), bench.llm()
    shell = bench.aia(_AIA_COMPLETE="bash_complete", COMP_WORDS="aia --cha", COMP_CWORD="1")
    work = {
        "--help": partial(aia.run, "--help", expect="--chat"),
        "--version": partial(aia.run, "--version", expect="AIA v"),
        "Shell completion": partial(shell.run, expect="--chat"),
    }
    theirs, *ours = bench.medians(partial(llm.run, "--help", expect="Usage"), *work.values())
    for name, cost in zip(work, ours, strict=True):
        bench.ratio(name, cost.wall, theirs.wall, of="llm --help", goal=0.2)
