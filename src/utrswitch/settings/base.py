"""How an option is declared and checked. Imports stay light, since `--help` reads this."""

import inspect
import math
import os
from dataclasses import Field, dataclass, field, fields
from numbers import Number
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, get_args, get_origin

from utrswitch.errors import UsageError


@dataclass(frozen=True)
class Option:
    """What the interfaces need to know about a setting, beyond its name, type and default."""

    help: str
    choices: tuple[str, ...] = ()
    minimum: float | None = None
    maximum: float | None = None
    aliases: tuple[str, ...] = ()
    by_group: bool = False  # one value, or one each for the reference and the target
    folder: bool = False  # the path is an earlier run's results, not a file


def option(default: Any, help: str, **details: Any) -> Any:
    """Declare a setting. Its type is bool, int, float, str or Path; one of those or None; or a tuple of one."""
    return field(default=default, metadata={"option": Option(help, **details)})


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def as_path(location: str | os.PathLike[str]) -> Path:
    """No shell expands the ~ in Python's arguments, after a comma, or in --option=~/file."""
    return Path(os.path.expanduser(location))  # noqa: PTH111  Path's own fails on a name such as ~lock.csv


def value_type(setting: Field[Any]) -> Any:
    """The type of one value of the setting."""
    if isinstance(setting.type, UnionType) or is_list(setting):
        return next(kind for kind in get_args(setting.type) if kind is not NoneType)
    return setting.type


def is_list(setting: Field[Any]) -> bool:
    return get_origin(setting.type) is tuple


@dataclass(frozen=True, kw_only=True)
class Group:
    """A set of options. Values are checked and normalised once, here."""

    def __post_init__(self) -> None:
        for setting in fields(self):
            value = getattr(self, setting.name)
            if is_list(setting):
                value = tuple(_checked(setting, item) for item in _items(value, value_type(setting)))
            elif value is not None:
                value = _checked(setting, value)
            object.__setattr__(self, setting.name, value)


def own_first(group: type[Group]) -> list[Field[Any]]:
    """The group's settings in the order to show them: its own, then those of each base."""
    settings = {setting.name: setting for setting in fields(group)}
    names = dict.fromkeys(name for base in group.__mro__ for name in inspect.get_annotations(base))
    return [settings[name] for name in names if name in settings]


def _items(value: Any, kind: Any) -> list[Any]:
    """Lists come as sequences, as comma-separated text, or as one value. A file's own name may hold a comma."""
    items: list[Any] = []
    for item in [value] if isinstance(value, str | os.PathLike | Number) else () if value is None else value:
        if isinstance(item, str | os.PathLike) and not (kind is Path and os.path.lexists(item)):
            items += [part.strip() for part in os.fspath(item).split(",") if part.strip()]
        else:
            items.append(item)
    return items


def _converted(value: Any, kind: Any) -> Any:
    """Refuses what the type's own constructor would bend: 2.5 threads, or "false" as true."""
    converted: Any = (as_path if kind is Path else kind)(value)
    bent = converted != value and (kind is bool or (kind is int and isinstance(value, float)))
    if bent or (kind is float and not math.isfinite(converted)):
        raise ValueError(value)
    return converted


def _checked(setting: Field[Any], value: Any) -> Any:
    details: Option = setting.metadata["option"]
    name = flag(setting.name)
    try:
        value = _converted(value, value_type(setting))
    except (TypeError, ValueError, OverflowError):
        raise UsageError(f"{name} cannot be {value!r}: give a value of type {value_type(setting).__name__}.") from None
    if details.choices:
        value = value.lower()
        if value not in details.choices:
            raise UsageError(f"{name} cannot be {value!r}: choose from {', '.join(details.choices)}.")
    if details.minimum is not None and not value >= details.minimum:
        raise UsageError(f"{name} cannot be {value}: give at least {details.minimum:g}.")
    if details.maximum is not None and not value <= details.maximum:
        raise UsageError(f"{name} cannot be {value}: give at most {details.maximum:g}.")
    return value


@dataclass(frozen=True, kw_only=True)
class ThreadSettings(Group):
    threads: int | None = option(None, "Threads to use. Results do not depend on it. Default: all cores.", minimum=1)

    @property
    def workers(self) -> int:
        if self.threads:
            return self.threads
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True, kw_only=True)
class MethodSettings(Group):
    method: str = option(
        "calibrated",
        "calibrated allows for variation between replicates and for artefacts. published is each paper's own test.",
        choices=("calibrated", "published"),
    )


@dataclass(frozen=True, kw_only=True)
class AlphaSettings(Group):
    alpha: float = option(0.05, "False discovery rate at which calls are made.", minimum=1e-12, maximum=1)


@dataclass(frozen=True, kw_only=True)
class SeedSettings(Group):
    seed: int = option(1, "Seed of the random numbers. The same seed gives the same result.", minimum=0)


@dataclass(frozen=True, kw_only=True)
class AliasSettings(Group):
    chrom_aliases: Path | None = option(
        None, "Table whose rows each list the names of one chromosome, for names that differ by more than 'chr'."
    )


@dataclass(frozen=True, kw_only=True)
class GenomeSettings(AliasSettings):
    fasta: Path | None = option(
        None, "Genome FASTA. Needed for CRAM. Otherwise optional: it adds GC, poly(A) signals and priming checks."
    )


@dataclass(frozen=True, kw_only=True)
class AtlasSettings(AliasSettings):
    polya_sites: Path | None = option(None, "Known poly(A) sites: BED, PolyASite, PolyA_DB or GENCODE polyA.")


@dataclass(frozen=True, kw_only=True)
class FixedSiteSettings(Group):
    sites_from: Path | None = option(
        None, "Results of an earlier run: measure these samples at its sites, and on its scale.", folder=True
    )
