"""What is asked of every row."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

from aia import (
    AiaError,
    Document,
    Expander,
    Material,
    Model,
    Prompt,
    Screen,
    Session,
    Turn,
    did_you_mean,
    joined,
    read_opening,
    shorten,
)

from .fingerprint import Fingerprint, fingerprint_of
from .formats import cell_text
from .sheets import Record, Row, column_named

_TAG = re.compile(r"<%%|<%= *([^%\s](?:[^%\n]{0,200}[^%\s])?) *%>")


class Task:
    """A message or a prompt, under the settings that its rows are asked with."""

    def __init__(self, session: Session, settings: Mapping[str, Any]) -> None:
        self._session = session
        self._settings = {**settings, "flags.save": False}
        self._prompt: Prompt | None = None
        self._written = ""
        self._files: list[Material] = []
        self._given: dict[str, Any] = {}
        self._in_message: list[str] = []
        self.variables: list[str] = []
        """The names in the prompt or the message that a column may fill."""
        self.models: list[Model] = []
        self.crew: list[str] = []
        """Its models as `-m` takes them."""
        self.has_mode = False
        self.fingerprint = Fingerprint({}, [], {})

    async def prepare(self, arguments: Sequence[str], piped: Material, own_files: Collection[str]) -> None:
        """Reads the command line's words, and raises now what every row would."""
        opening = await read_opening(self._session, arguments)
        self._written = opening.written
        self._files = [piped, *opening.files]
        async with self.conversation(self._session.screen) as sample:
            own = await read_opening(sample, ())  # an arm's flags may name prompts too
            if prompts := own.prompts or opening.prompts:
                self._prompt = prompts.chosen(sample if own.prompts else self._session, opening.prompt_id)
                await self._prompt.check(sample)
            documents = self._prompt.documents if self._prompt else ()
            for session in (self._session, sample):
                self._given |= await _given_values(session, documents)
            self._in_message = [name for name in _TAG.findall(self._written) if name]
            names = dict.fromkeys([*_variables(documents), *self._in_message])
            self.variables = [name for name in names if name not in self._given]
            with self._applied(sample):
                await sample.check_crew()
                self.models = [sample.route(member.model) for member in sample.crew]
                self.crew = list(map(model_words, sample.settings["models"]))
                self.has_mode = bool(sample.settings["mode"])
                message = (self._written, self._given, documents, self._files)
                self.fingerprint = await fingerprint_of(sample, self.models, message, own_files)

    @property
    def is_empty(self) -> bool:
        return not (self._prompt or self._written)

    @property
    def characters(self) -> int:
        """The length of the text that goes with every row."""
        bodies = [document.body for document in self._prompt.documents] if self._prompt else []
        return sum(map(len, [self._written, *bodies, *(file.text for file in self._files)]))

    def conversation(self, screen: Screen) -> Session:
        return self._session.child(settings=self._settings, screen=screen)

    def check(self, record: Record) -> None:
        """Raises if the row lacks a column that the prompt or the message requires."""
        for name in self._in_message:
            if name not in self._given and column_named(record.row, name) is None:
                hint = did_you_mean(name, record.row) or f" It has: {shorten(', '.join(record.row), 200)}."
                raise AiaError(
                    f"{record.place} has no column '{shorten(name)}', which the message names.{hint} "
                    "A tag that is to be sent as it stands starts with <%%."
                )
        defaults = self._prompt.parameters if self._prompt else {}
        for name, default in defaults.items():
            if default is None and name not in self._given and column_named(record.row, name) is None:
                columns = shorten(", ".join(record.row), 200)
                hint = did_you_mean(name, record.row) or f" It has: {columns}."
                raise AiaError(
                    f"{record.place} has no column '{name}', which the prompt needs.{hint} "
                    f"To give all rows one value, add --param {name}=VALUE."
                )

    def values(self, row: Row) -> dict[str, Any]:
        """What the row gives the prompt. An empty cell leaves a default in place."""
        defaults = self._prompt.parameters if self._prompt else {}
        values = {}
        for name in self.variables:
            if (column := column_named(row, name)) is None:
                continue
            values[name] = row[column]
            if row[column] in ("", None):
                values[name] = "" if defaults.get(name) is None else defaults[name]
        return values

    async def send(self, conversation: Session, values: Mapping[str, Any], data: Material) -> Turn | None:
        """Asks it of one row. Neither the values nor the data that follows is expanded."""
        values = {**self._given, **values}
        message = _TAG.sub(lambda tag: cell_text(values[tag[1]]) if tag[1] else "<%", self._written)
        material = joined([Material(message), *self._files, data])
        if self._prompt:
            return await self._prompt.run(conversation, values, material)
        return await conversation.send(material.text, material.attachments, written=self._written)

    @contextmanager
    def _applied(self, session: Session) -> Iterator[None]:
        with self._prompt.applied(session) if self._prompt else nullcontext():
            yield


def model_words(entry: Mapping[str, Any]) -> str:
    return "=".join(filter(None, [entry["name"], entry.get("role")]))


def _variables(documents: Iterable[Document]) -> list[str]:
    """The declared parameters, and the bare names in ERB tags, as in `<%= text %>`."""
    names: list[str] = []
    for document in documents:
        names += document.parameters
        for code in re.findall(r"(?s)<%(?![#%])(.*?)(?:%>|\Z)", document.body):
            unquoted = re.sub(r"""'[^']*'|"[^"]*\"""", "", code)
            names += re.findall(r"(?<![.\w])[^\W\d]\w*", unquoted)
    return list(dict.fromkeys(names))


async def _given_values(session: Session, documents: Sequence[Document]) -> dict[str, Any]:
    """The values of `--param`. Nobody is asked for the others, which the rows must give."""
    expander = session.service(Expander)
    if not expander:
        return {}
    optional = [
        document._replace(meta={**document.meta, "parameters": dict.fromkeys(document.parameters, "")})
        for document in documents
    ]
    return await expander.parameters(session, optional)
