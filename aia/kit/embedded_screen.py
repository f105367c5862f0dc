"""The screen of a chat that is held inside another program."""

from aia.spec.screen import Screen


class EmbeddedScreen(Screen):
    """A screen inside another program, such as an editor, which draws tool calls from the turn's events.

    So AIA prints no lines about them. The program's lines are data: after a directive, nothing is expanded.
    """

    __public__ = ""
