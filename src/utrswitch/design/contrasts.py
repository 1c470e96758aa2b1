"""The comparisons that the user asks for, from options or from a contrasts file in nf-core's forms."""

import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import yaml

from utrswitch.errors import InputError, listed
from utrswitch.files.separators import loose_key
from utrswitch.files.typed_text import typed_lines
from utrswitch.files.user_tables import name_key, parse_table
from utrswitch.settings.design import DesignSettings

MAX_CONTRASTS = 1_000
MAX_BYTES = 1_000_000

_TEXT_FIELDS = ("id", "variable", "reference", "target", "interaction", "interaction_reference", "interaction_target")
_FIELDS = (*_TEXT_FIELDS, "blocking", "all_levels", "exclude_samples_col", "exclude_samples_values")
_SYNONYMS = {"blocking_factors": "blocking", "block": "blocking", "contrast": "id", "name": "id"}
_ROW_NAMES = "column_1"  # as R and pandas write them, under no name
_FORMULAS = ("formula", "make_contrasts_str")
_ANSWERS = {"": False, "no": False, "false": False, "0": False, "na": False, "yes": True, "true": True, "1": True}


@dataclass(frozen=True, kw_only=True)
class Request:
    """A comparison as it was asked for, not yet held against the sheet. Empty text means not given."""

    source: str  # where it was asked for, to begin a message with
    id: str = ""
    variable: str = ""
    reference: str = ""
    target: str = ""
    blocking: tuple[str, ...] = ()
    all_levels: bool = False
    interaction: str = ""
    interaction_reference: str = ""
    interaction_target: str = ""
    exclude_column: str = ""
    exclude_values: tuple[str, ...] = ()


def read_requests(sheet: Path, settings: DesignSettings) -> tuple[list[Request], list[str]]:
    """Return the requests, and warnings. --variable is the default of a file's rows, and --blocking adds to each."""
    if settings.contrasts is None:
        given: dict[str, Any] = {name: getattr(settings, name) or "" for name in _TEXT_FIELDS[1:]}
        blocking = _split(";".join(settings.blocking))
        return [Request(source=str(sheet), blocking=blocking, all_levels=settings.all_levels, **given)], []
    path = settings.contrasts
    rows = _read_rows(path)
    if not 0 < len(rows) <= MAX_CONTRASTS:
        raise InputError(f"{path}: it lists {len(rows):,} contrasts. Give from 1 to {MAX_CONTRASTS:,}.")
    unknown = sorted(
        {name for row in rows.values() for name, value in row.items() if value} - {*_FIELDS, *_FORMULAS, _ROW_NAMES}
    )
    warnings = [f"These fields of the contrasts file are not known, and were ignored: {listed(unknown)}."]
    return [_request(source, row, settings) for source, row in rows.items()], warnings if unknown else []


def _read_rows(path: Path) -> dict[str, dict[str, str]]:
    lines = list(typed_lines(path, MAX_BYTES, _FIELDS))
    text = "".join(lines)
    if path.suffix.lower() in (".yml", ".yaml") or re.search(r"^contrasts *:", text, re.MULTILINE | re.IGNORECASE):
        return _yaml_rows(path, text)
    table = parse_table(path, iter(lines), _FIELDS)
    if not table.find("variable"):
        table.require("reference")
    fields = _field_names(str(path), table.cells.columns)
    return {f"{path}, line {line}": dict(zip(fields, row, strict=True)) for line, *row in table.cells.itertuples()}


def _field_names(source: str, names: Any) -> list[str]:
    known = {loose_key(name): _SYNONYMS.get(name, name) for name in (*_FIELDS, *_SYNONYMS, *_FORMULAS)}
    fields = [known.get(loose_key(name), name_key(name)) for name in names]
    if repeated := {name for name in fields if fields.count(name) > 1}:
        raise InputError(f"{source}: {listed(sorted(repeated))} is given more than once. Keep one.")
    return fields


class _TextLoader(yaml.BaseLoader):
    """Leaves every value as text, so that levels such as `no` and `001` survive, and refuses a repeated key."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        if len(mapping) < len(node.value):
            raise yaml.MarkedYAMLError(problem="a key is repeated", problem_mark=node.start_mark)
        return mapping


def _yaml_rows(path: Path, text: str) -> dict[str, dict[str, str]]:
    try:
        content = yaml.load(text, _TextLoader)
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{path}, line {mark.line + 1}" if mark else path
        raise InputError(f"{where}: this is not valid YAML ({getattr(error, 'problem', 'unreadable')}).") from None
    if isinstance(content, dict):
        content = {name_key(key): value for key, value in content.items()}.get("contrasts")
    if not isinstance(content, list) or not all(isinstance(entry, dict) for entry in content):
        raise InputError(f"{path}: it needs `contrasts:`, then a list of entries with `id` and `comparison`.")
    entries = {f"{path}, contrast {n}": entry for n, entry in enumerate(islice(content, MAX_CONTRASTS + 1), 1)}
    return {source: _yaml_row(source, entry) for source, entry in entries.items()}


def _yaml_row(source: str, entry: dict[str, Any]) -> dict[str, str]:
    row = {}
    for name, value in zip(_field_names(source, entry), entry.values(), strict=True):
        items = value if isinstance(value, list) else [] if value in ("null", "~") else [value]
        if not all(isinstance(item, str) for item in items):
            raise InputError(f"{source}: {name!r} must be a value or a list of values.")
        if name != "comparison":
            row[name] = ";".join(items).strip()
        elif isinstance(value, list) and len(items) in (1, 3):
            row.update(zip(("variable", "reference", "target"), map(str.strip, items), strict=False))
        else:
            raise InputError(f"{source}: `comparison` must be the list [variable, reference, target].")
    return row


def _request(source: str, given: dict[str, str], settings: DesignSettings) -> Request:
    if any(given.get(name, "") not in ("", "NA") for name in _FORMULAS):
        raise InputError(f"{source}: formulas are not read. Give variable, reference, target and blocking instead.")
    row = dict.fromkeys(_FIELDS, "") | given
    for name in ("id", "variable", "blocking", "interaction", "exclude_samples_col"):
        row[name] = "" if row[name] == "NA" else row[name]  # how R writes an empty cell; a level may be so named
    if not (row["variable"] or row["reference"] or row["target"]):
        raise InputError(f"{source}: it names no variable, reference or target. Fill them in, or remove it.")
    if row["all_levels"].lower() not in _ANSWERS:
        raise InputError(f"{source}: all_levels cannot be {row['all_levels']!r}: write yes or no.")
    excluded = tuple(part.strip() for part in row["exclude_samples_values"].split(";") if part.strip())
    if bool(row["exclude_samples_col"]) != bool(excluded) and excluded != ("NA",):
        raise InputError(f"{source}: give both exclude_samples_col and exclude_samples_values, or neither.")
    text: dict[str, Any] = {name: row[name] for name in _TEXT_FIELDS}
    return Request(
        source=source,
        blocking=_split(";".join([row["blocking"], *settings.blocking])),
        all_levels=_ANSWERS[row["all_levels"].lower()],
        exclude_column=row["exclude_samples_col"],
        exclude_values=excluded,
        **text | {"variable": row["variable"] or settings.variable},
    )


def _split(columns: str) -> tuple[str, ...]:
    return tuple(part.strip() for part in re.split("[;,]", columns) if part.strip())
