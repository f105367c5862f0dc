"""A naming theme: each robot is a bright star, with the initial of its model where one fits."""

from aia import hookimpl

AIA_API = 1

STARS = ("Capella", "Castor", "Deneb", "Gemma", "Gacrux", "Gienah", "Kochab", "Lesath", "Mira", "Mizar")
OTHERS = ("Vega", "Sirius", "Altair", "Rigel", "Polaris", "Spica")


@hookimpl
def aia_robot_name(model: str, index: int) -> str:
    initial = model.rpartition("/")[2][:1].upper()
    fitting = [star for star in STARS if star[0] == initial] or OTHERS
    return fitting[index % len(fitting)]
