"""The build itself. Each layer goes at its own pace, and one failure stops nothing else."""

from __future__ import annotations

from collections.abc import Awaitable
from pathlib import Path
from typing import Any

from aia import (
    AiaError,
    Incomplete,
    Plan,
    Refused,
    Robot,
    Step,
    Turn,
    Workspaces,
    attempt,
    counted,
    describe,
    schema_of,
    shorten,
    tagged,
)

from . import prompts
from .check import Check
from .files import REPORT, BuildDirectory, content, identity, tidy

MOST_LAYERS = 5
MOST_TASKS = 4


class File:
    def __init__(self, path: str, about: str, specialist: str = "") -> None:
        self.path = tidy(path)
        self.about = about
        self.specialist = shorten(specialist, 40) or "software"
        self.text: str | None = None
        """What is on disk."""
        self.problem = "the build did not get to it"

    @property
    def state(self) -> str:
        if self.text is None:
            return f"FAILED: {self.problem}"
        return f"CUT SHORT: {self.problem}" if self.problem else "written"


class Layer:
    def __init__(self, planned: dict[str, Any]) -> None:
        self.name = shorten(planned["name"], 60) or "Unnamed"
        self.responsibility = planned["responsibility"]
        self.planned = [File(file["path"], file["purpose"]) for file in planned["files"]]
        self.tasks: list[File] = []
        self.accepted: list[File] = []
        self.summary = ""
        self.problem = ""

    def plans(self, file: File) -> bool:
        return any(identity(file.path) == identity(each.path) for each in self.planned)

    @property
    def files(self) -> list[File]:
        assigned = {identity(file.path) for file in self.tasks}
        return [*self.tasks, *(file for file in self.planned if identity(file.path) not in assigned)]


async def build(turn: Turn) -> None:
    turn.show(f"{turn.chief.name} is planning the layers...")
    requirements = tagged("requirements", turn.prompt)
    brief = prompts.ARCHITECT.format(
        requirements=requirements, most_layers=MOST_LAYERS, most_tasks=MOST_TASKS
    )
    design = await turn.chief.ask(brief, schema_of(prompts.DESIGN))
    if not design["layers"]:
        return turn.show(f"{turn.chief.name} found nothing to build. Running normally.")
    await Build(turn, design).run()


class Build:
    def __init__(self, turn: Turn, design: dict[str, Any]) -> None:
        self.turn = turn
        layers = [Layer(planned) for planned in design["layers"]]
        self.layers = turn.at_most(MOST_LAYERS, layers, "layers")
        self.left_out = layers[MOST_LAYERS:]
        for layer in self.left_out:
            layer.problem = f"left out: a build has at most {MOST_LAYERS} layers"
        self.directory = BuildDirectory(turn.session.folder)
        self.check = Check(self, design["check"])
        self.added: list[File] = []
        """By repairs, beyond the plan."""
        self.plan = Plan(turn.session, "orchestrate", turn.prompt, ())
        self.facts = {
            "requirements": tagged("requirements", turn.prompt),
            "design": _quoted(design, self.layers),
            "most_tasks": MOST_TASKS,
        }

    @property
    def files(self) -> list[File]:
        return [*(file for layer in (*self.layers, *self.left_out) for file in layer.files), *self.added]

    @property
    def texts(self) -> dict[str, str]:
        """What is on disk, by path."""
        return {file.path: file.text for file in self.files if file.text is not None}

    @property
    def root(self) -> Path:
        assert self.directory.root, "no file is written yet"
        return self.directory.root

    async def run(self) -> None:
        turn = self.turn
        turn.show(f"Plan with {counted(len(self.layers), 'layer')}:")
        for number, layer in enumerate(self.layers, 1):
            turn.show(
                f"  {number}. {layer.name}: {shorten(', '.join(file.path for file in layer.planned), 200)}"
            )
        try:
            async with self.plan:
                await turn.parallel(map(self.build_layer, self.layers))
            if not self.directory.root:
                cause = self.files[0].problem if self.files else "the plan names none"
                raise AiaError(f"no file was written: {cause}")
            await self.check.run()
            overview = await self.integrate()
        except BaseException as error:
            if self.directory.root:  # what was paid for stays, with a record of how far it got
                self.write_report(f"The build stopped early: {describe(error)}")
                turn.show(f"Build stopped. What was written is in {self.directory.root}")
            raise
        turn.reply(f"In `{self.directory.root}`:\n\n{self.inventory()}", heading="## Files")
        turn.reply(self.check.report, heading="## Check")
        self.write_report(overview)
        self.conclude()

    def conclude(self) -> None:
        turn = self.turn
        session = turn.session
        root = self.root
        if lacking := sum(bool(file.problem) for file in self.files):
            problem = f"{lacking} of {len(self.files)} files failed or were cut short. The report lists them."
            session.report(AiaError(problem))
        if session.conversing and (service := session.service(Workspaces)):
            workspace = service(session)
            if not workspace.holds(root):
                workspace.enter(root)
        if self.check.failed:
            session.report(AiaError(f"The build fails its check. It is in {root}"))
        else:
            turn.show(f"Build complete: {root}")

    async def build_layer(self, layer: Layer) -> None:
        lead = self.robot(f"{layer.name} lead")
        if error := await self.failure(lead.name, self.assign(lead, layer)):
            layer.problem = f"its lead failed, so its files follow the plan alone: {error}"
        # Other layers count on the planned files, so those come first, even any that the lead forgot.
        for file in sorted(layer.files, key=lambda file: not layer.plans(file)):
            self.accept(layer, file)
        await self.turn.parallel(self.build_file(layer, file) for file in layer.accepted)
        if any(file.text is not None for file in layer.accepted):
            error = await self.failure(lead.name, self.summarize(lead, layer))
            layer.problem = layer.problem or (error and f"its summary failed: {error}")

    async def assign(self, lead: Robot, layer: Layer) -> None:
        reply = await lead.ask(prompts.LEAD.format(layer=layer.name, **self.facts), schema_of(prompts.TASKS))
        layer.tasks = [
            File(task["path"], task["instructions"], task["specialist"]) for task in reply["tasks"]
        ]

    def accept(self, layer: Layer, file: File) -> None:
        """Lets the file be written, or notes why not."""
        owner = next((each for each in self.layers if each.plans(file)), layer)
        try:
            if len(layer.accepted) == MOST_TASKS:
                raise AiaError(f"a layer has at most {MOST_TASKS} tasks")
            if owner is not layer:
                raise AiaError(f"the path belongs to the layer {owner.name}")
            self.directory.claim(file.path)
            layer.accepted.append(file)
        except AiaError as error:
            file.problem = str(error)
            self.turn.session.warn(f"{shorten(file.path)} is skipped: {error}.")

    async def build_file(self, layer: Layer, file: File) -> None:
        tasks = "\n\n".join(tagged("task", task.about, path=task.path) for task in layer.accepted)
        brief = prompts.SPECIALIST.format(
            specialist=file.specialist,
            path=file.path,
            tasks=tagged("layer", tasks, name=layer.name),
            **self.facts,
        )
        step = Step(file.path, file.specialist)

        def save(reply: str) -> None:
            text = content(reply, file.path)
            self.refuse_placeholder(text, file.path)
            self.directory.write(file.path, text)
            file.text = text

        async def write() -> None:
            async with self.plan.doing(step):
                try:
                    save(await self.robot(f"{file.specialist} ({file.path})").ask(brief))
                except Incomplete as error:
                    save(error.text)
                    raise
            self.turn.show(f"  {file.specialist} wrote {file.path}")

        await self.plan.add(step)
        file.problem = await self.failure(file.path, write())

    def repair(self, path: str, text: str) -> bool:
        """Gives a file new content, or writes a missing one. Returns whether that changed anything."""
        self.refuse_placeholder(text, path)
        same = [file for file in self.files if identity(file.path) == identity(path)]
        accepted = [file for layer in self.layers for file in layer.accepted]
        file = next((each for each in same if each in accepted or each.text is not None), None)
        if file is None:
            self.directory.claim(path)
            file = same[0] if same else File(path, "")
        if file.text == text:
            return False
        self.directory.write(file.path, text, replacing=file.text)
        file.text = text
        file.problem = ""
        if not same:
            self.added.append(file)
        return True

    def refuse_placeholder(self, text: str, path: str) -> None:
        try:
            self.turn.session.refuse_placeholder(text, path)
        except Refused as error:  # it holds for this file only, and the others are still worth having
            raise AiaError(str(error).rstrip(".")) from error

    async def summarize(self, lead: Robot, layer: Layer) -> None:
        files = (tagged("file", file.text or "", path=file.path, state=file.state) for file in layer.files)
        layer.summary = await lead.ask(
            prompts.SUMMARY.format(layer=layer.name, files="\n\n".join(files), **self.facts)
        )

    async def integrate(self) -> str:
        chief = self.turn.chief.but(tools=())
        self.turn.show(f"{chief.name} is writing the integration report...")
        summaries = (
            tagged("summary", layer.summary, layer=layer.name) for layer in self.layers if layer.summary
        )
        brief = prompts.INTEGRATE.format(
            summaries="\n\n".join(summaries),
            files=tagged("files", self.inventory()),
            check=tagged("check", self.turn.session.secrets.hide_from_model(self.check.report)),
            **self.facts,
        )
        error = await self.failure(
            "The report", self.turn.answer(chief, brief, heading="# Integration report")
        )
        return "\n\n".join(
            filter(None, (self.turn.answers[-1].text, error and f"The overview FAILED: {error}"))
        )

    def inventory(self) -> str:
        """What became of each file, from AIA's own records and not from a model's account."""
        lines = []
        for layer in (*self.layers, *self.left_out):
            lines.append(f"- **{layer.name}**" + (f" ({layer.problem})" if layer.problem else ""))
            lines += [f"  - `{shorten(file.path, 200)}`: {shorten(file.state, 300)}" for file in layer.files]
        lines += [f"- `{file.path}`: added by a repair" for file in self.added]
        return "\n".join(lines)

    def write_report(self, overview: str) -> None:
        summaries = [f"## Layer: {layer.name}\n\n{layer.summary}" for layer in self.layers if layer.summary]
        records = ["## Files", self.inventory(), "## Check", self.check.report]
        parts = ["# Integration report", overview, *records, *summaries]
        text = self.turn.session.secrets.redact("\n\n".join(parts)) + "\n"
        try:
            self.turn.show(f"Integration report: {self.directory.write(REPORT, text)}")
        except AiaError as error:
            self.turn.session.report(error)

    def robot(self, name: str) -> Robot:
        """It has no tools, so the build directory is all that a build can change."""
        return self.turn.new_robot(name).but(tools=())

    async def failure(self, name: str, work: Awaitable[object]) -> str:
        """Does the work. If it fails, says so and returns why."""
        if error := (await attempt(work)).error:
            self.turn.session.warn(f"{name} failed: {describe(error)}", error)
        return describe(error) if error else ""


def _quoted(design: dict[str, Any], layers: list[Layer]) -> str:
    keys = ("stack", "interfaces", "check", "left_out")
    parts = [tagged(key, design[key]) for key in keys if design[key].strip()]
    for layer in layers:
        files = (f"- {file.path}: {file.about}" for file in layer.planned)
        parts.append(tagged("layer", "\n".join([layer.responsibility, *files]), name=layer.name))
    return tagged("plan", "\n".join(parts))
