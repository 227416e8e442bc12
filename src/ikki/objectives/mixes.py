"""The objectives by name, and mixes of them. A new objective is one module, and one line here."""

from collections.abc import Mapping, Sequence
from typing import Any

from ikki.objectives import bmass, brss, mass
from ikki.objectives.objective import Objective

OBJECTIVES: dict[str, type[Objective]] = {
    "mass": mass.Mass,
    "bmass": bmass.Bmass,
    "brss.f": brss.BrssForward,
    "brss.r": brss.BrssReverse,
}


def members(mix: str, brss_direction: str = "forward") -> list[str]:
    """`+` joins objectives, and JASS is BMASS and BRSS."""
    groups = {"brss": [f"brss.{brss_direction[0]}"], "jass": ["bmass", f"brss.{brss_direction[0]}"]}
    names = [name for part in mix.split("+") for name in groups.get(part, [part])]
    if not OBJECTIVES.keys() >= set(names):
        known = ", ".join([*OBJECTIVES, *groups])
        raise ValueError(f"should be auto, none, or some of {known} joined by +, not {mix!r}")
    return list(dict.fromkeys(names))


def checked_mix(mix: str) -> str:
    """As a recipe may write it."""
    if mix not in ("auto", "none"):
        members(mix)
    return mix


def needs_bunsetsu(mix: str) -> bool:
    return any(OBJECTIVES[name].needs_bunsetsu for name in members(mix))


def objectives_of(mix: str, language: str, brss_direction: str) -> list[str]:
    """Only Japanese has bunsetsu. A language that can take nothing in the mix takes MASS."""
    names = members(mix, brss_direction)
    return [name for name in names if language == "ja" or not OBJECTIVES[name].needs_bunsetsu] or ["mass"]


def build_objectives(
    mask: Any, vocabulary: Sequence[Any], shares: Mapping[str, Any] | None = None
) -> dict[str, Objective]:
    """Every objective, by name. `shares` holds `[pretrain]` keys; both papers mask a half."""
    return {
        name: kind(mask, vocabulary, (shares or {}).get(kind.share_key, 0.5) if kind.share_key else 1.0)
        for name, kind in OBJECTIVES.items()
    }
