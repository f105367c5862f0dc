"""Tells each robot of a crew who it is, and who its crewmates are."""

from __future__ import annotations

from aia import Instructor, Robot, Service, hookimpl


class Introductions:
    async def instructions(self, robot: Robot) -> str:
        crew = [each.member for each in robot.turn.crew] if robot.turn else robot.session.crew
        crewmates = [member.name for member in crew if member.name != robot.name]
        if len(crewmates) in (0, len(crew)):  # it is alone, or a mode's helper
            return ""
        return (
            f"Your name is {robot.name}. You are one of a crew of assistants in this conversation, "
            f"with {', '.join(crewmates)}. Speak only for yourself, and do not sign or label your answers."
        )


@hookimpl
def aia_services() -> list[Service]:
    return [Service(Instructor, Introductions())]
