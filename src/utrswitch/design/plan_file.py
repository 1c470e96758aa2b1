"""`plan.json`, which every later step, Nextflow and Galaxy read."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from utrswitch.design.plan import Contrast, Plan, Sample
from utrswitch.errors import InputError
from utrswitch.files.writing import check_names, read_json, write_json

FORMAT_VERSION = 1


def write_plan(plan: Plan, path: Path) -> None:
    write_json(path, asdict(plan), FORMAT_VERSION)


def read_plan(path: Path) -> Plan:
    content = read_json(path, FORMAT_VERSION)
    try:
        samples = tuple(Sample(**_frozen(sample)) for sample in content["samples"])
        contrasts = tuple(Contrast(**_frozen(contrast)) for contrast in content["contrasts"])
        check_names(path, [sample.file_name for sample in samples] + [contrast.id for contrast in contrasts])
        return Plan(**_frozen(content | {"samples": samples, "contrasts": contrasts}))
    except (KeyError, TypeError, AttributeError):
        raise InputError(f"{path}: this is not a plan. Give the file that `utrswitch plan` wrote.") from None


def _frozen(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _frozen(item) for key, item in value.items()}
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
