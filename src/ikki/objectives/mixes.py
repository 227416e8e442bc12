"""The paper's seven mixes, by name."""

from typing import Literal

Mix = Literal["mass", "bmass", "brss", "jass", "mass+bmass", "mass+brss", "mass+jass"]


def objectives_of(mix: str, language: str, brss_direction: str) -> list[str]:
    """A mix says what Japanese is taught. Any other language takes MASS."""
    if language != "ja":
        return ["mass"]
    return mix.replace("jass", "bmass+brss").replace("brss", f"brss.{brss_direction[0]}").split("+")
