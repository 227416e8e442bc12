"""Why a stage must run: how it differs from the one that the run used before."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from ikki.errors import IkkiError
from ikki.files import read_json, write_json
from ikki.pipeline.migration import earlier_identities
from ikki.pipeline.stage import RECORD, WORK, Stage
from ikki.pipeline.stages.training import Training
from ikki.training.checkpoints import CHECKPOINT
from ikki.training.settings import TrainingSettings

_MARKER = "ikki-run.json"


def remember(run: Path, stage: Stage, folder: Path) -> None:
    """`metrics.json` names only the stages that have ended."""
    marker = read_json(run / _MARKER)
    write_json(run / _MARKER, marker | {"stages": marker.get("stages", {}) | {stage.name: folder.name}})


def predecessor(run: Path, stage: Stage, folder: Path) -> Path | None:
    """The folder that the run last used for this stage, if that is another."""
    store, names = folder.parent, []
    with suppress(OSError, ValueError, KeyError):
        names.append(read_json(run / _MARKER)["stages"][stage.name])
    with suppress(OSError, ValueError, KeyError):
        names.append(read_json(run / "metrics.json")[stage.name]["folder"])
    if store == run / "stages":  # an interrupted run of format 1 has neither record
        names += [
            path.name for path in sorted(store.glob(f"{stage.name}-*"), key=lambda at: -at.stat().st_mtime)
        ]
    return next((store / name for name in names if name != folder.name and (store / name).is_dir()), None)


def trains(stage: Stage) -> bool:
    return isinstance(stage, Training)


def _parent(stage: Stage) -> str | None:
    return stage.training().continue_from if isinstance(stage, Training) else None


def has_weights(folder: Path) -> bool:
    return (folder / WORK / CHECKPOINT).exists() or any(folder.glob("*.safetensors"))


def changes(stage: Stage, earlier: Path) -> dict[str, str] | None:
    """What differs from that folder's stage, by key and in words; None if it left no record."""
    for path in earlier / RECORD, earlier / WORK / RECORD:
        with suppress(OSError, ValueError, KeyError):
            old = read_json(path)["identity"]
            forms = [stage.identity] if "version" in old else earlier_identities(stage)
            found = [_differences(_flat(old), _flat(json.loads(json.dumps(new)))) for new in forms]
            return min(found, key=len, default={"version": "this ikki builds it in another way"})
    return None


def _flat(identity: dict[str, Any]) -> dict[str, Any]:
    rest = {key: value for key, value in identity.items() if key not in ("settings", "inputs")}
    if "version" not in identity:  # of format 1
        return rest | identity.get("settings", {}) | {"its input": identity.get("inputs")}
    return rest | identity["settings"] | {f"its input {role}": at for role, at in identity["inputs"].items()}


def _differences(old: dict[str, Any], new: dict[str, Any]) -> dict[str, str]:
    found = {}
    for key in dict.fromkeys([*new, *old]):
        if (before := old.get(key)) != (after := new.get(key)):
            was, now = ("not set" if value is None else json.dumps(value) for value in (before, after))
            found[key] = f"{key} was {was}, and is {now}" if len(was + now) < 60 else f"{key} changed"
    return found


def _in_words(stage: Stage, earlier: Path) -> str:
    return "; ".join((changes(stage, earlier) or {}).values()) or "its settings or inputs changed"


def reason(run: Path, stage: Stage, folder: Path) -> str:
    if (folder / RECORD).exists():
        return "its files are damaged or missing"
    if folder.exists():
        return "it was interrupted" + (", and resumes from its checkpoint" if has_weights(folder) else "")
    if not (earlier := predecessor(run, stage, folder)):
        return "it has not run yet"
    return _in_words(stage, earlier)


def can_continue(stage: Stage, earlier: Path) -> bool:
    return (
        isinstance(stage, Training)
        and stage.continuable
        and has_weights(earlier)
        and (changes(stage, earlier) or {}).keys() <= TrainingSettings.model_fields.keys()
    )


def check_parent(stage: Stage, folder: Path) -> None:
    """Weights can go on only with the pieces, the text and the shape that they had."""
    name = _parent(stage)
    if name and not has_weights(folder):
        if not name.startswith(stage.name) or not has_weights(parent := folder.with_name(name)):
            raise IkkiError(
                f"{stage.name}.continue_from: {folder.parent} has no {stage.name} weights in {name}"
            )
        if not can_continue(stage, parent):
            why = _in_words(stage, parent)
            raise IkkiError(
                f"{stage.name}.continue_from: only training keys may differ from {name}'s, but {why}"
            )


def restart_notice(run: Path, stage: Stage, folder: Path) -> str | None:
    """For a stage that is about to train from nothing, although the run has weights for it."""
    if not trains(stage) or _parent(stage) or has_weights(folder):
        return None
    if not (earlier := predecessor(run, stage, folder)) or not has_weights(earlier):
        return None
    why = _in_words(stage, earlier)
    later = "" if "student" in (stage.name, *stage.provides) else " The stages after it will run again too."
    notice = f"training starts again from step 0, since {why}.{later} The earlier weights stay in {earlier}."
    if not can_continue(stage, earlier):
        return notice
    steps = read_json(earlier / RECORD)["summary"]["steps"] if (earlier / RECORD).exists() else 0
    more = f"raise {stage.name}.max_steps above {steps} and " * (
        steps >= stage.identity["settings"]["max_steps"]
    )
    return f"{notice} To go on from them instead, {more}add --set {stage.name}.continue_from={earlier.name}"
