"""Model files: JSON with a checksum, or TOML for hand-written cut-offs. Loading runs nothing."""

import hashlib
import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from bonequant.classification.inputs import owners
from bonequant.classification.model import Model, RuleModel, TrainedModel
from bonequant.io.atomic import replacing
from bonequant.settings.errors import InputError
from bonequant.settings.limits import MAX_MODEL_BYTES
from bonequant.settings.plain import from_plain, to_plain
from bonequant.settings.presets import check_version, read_settings

FORMAT = "bonequant-model"
FORMAT_VERSION = 2
PRIVATE = ("unmatched", "held_out")


def kind_of(model: Model) -> str:
    return "trained" if isinstance(model, TrainedModel) else "rules"


def write_model(model: Model, path: Path) -> None:
    if path.suffix.lower() == ".toml":
        raise InputError(f"A model is saved as .bqmodel, not as {path.name}.")
    plain = {key: value for key, value in to_plain(model).items() if key not in PRIVATE}
    content = {"format": FORMAT, "format_version": FORMAT_VERSION, "kind": kind_of(model)} | plain
    content["checksum"] = _checksum(content)
    lines = [f"{_as_json(key)}: {_as_json(value)}" for key, value in content.items()]
    with replacing(path) as draft:
        draft.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def read_model(path: Path) -> Model:
    if path.suffix.lower() == ".toml":
        return read_settings(RuleModel, path, version=FORMAT_VERSION)
    if path.stat().st_size > MAX_MODEL_BYTES:
        raise InputError(f"{path.name} is over {MAX_MODEL_BYTES:,} bytes: not a model file.")
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise _damaged(path, "it is cut short, or not a BoneQuant model") from error
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise InputError(f"{path.name} is not a BoneQuant model. Give a .bqmodel file.")
    check_version(content.get("format_version"), FORMAT_VERSION, path.name)
    try:
        return _build(content)
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        raise _damaged(path, str(error).rstrip(".")) from error


def _build(content: dict[str, Any]) -> Model:
    if content.pop("checksum", None) != _checksum(content):
        raise ValueError("its content does not match its checksum")
    kind = content.pop("kind")
    del content["format"], content["format_version"]
    if kind == "rules":
        return from_plain(RuleModel, content)
    model = from_plain(TrainedModel, content)
    typical = np.full((1, len(owners(model.inputs))), np.nan)
    if not np.isfinite(model.classifier.log_odds(typical)).all():
        raise ValueError("it cannot score a typical person")
    return replace(model, unmatched={}, held_out=None)


def _damaged(path: Path, reason: str) -> InputError:
    return InputError(f"{path.name} is damaged ({reason}). Get a new copy, or train it again.")


def _as_json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=False, default=lambda a: a.tolist())


def _checksum(content: dict[str, Any]) -> str:
    return hashlib.sha256(_as_json(content).encode()).hexdigest()
