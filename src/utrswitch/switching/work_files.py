"""What the stages of `changepoint` hand to each other. Only the version that wrote these files reads them."""

from dataclasses import asdict, fields, is_dataclass
from pathlib import Path
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin

import numpy as np
import pandas as pd
import pyarrow as pa

from utrswitch import __version__
from utrswitch.errors import InputError
from utrswitch.files.writing import read_json, replacing, write_json

FORMAT_VERSION = 1
Value = TypeVar("Value")


def write_model(model: Any, path: Path) -> None:
    write_json(path, {"utrswitch": __version__, "model": asdict(model)}, FORMAT_VERSION)


def read_model(kind: type[Value], path: Path) -> Value:
    content = read_json(path, FORMAT_VERSION)
    if content.get("utrswitch") != __version__ or "model" not in content:
        raise InputError(f"{path}: this is not a model from this version of utrswitch. Run --stage fit again.")
    model: Value = _rebuilt(kind, content["model"])
    return model


def _rebuilt(kind: Any, value: Any) -> Any:
    if value is None:
        return None
    if isinstance(kind, UnionType):
        return _rebuilt(get_args(kind)[0], value)
    if is_dataclass(kind) and isinstance(kind, type):
        return kind(**{field.name: _rebuilt(field.type, value[field.name]) for field in fields(kind)})
    if get_origin(kind) is list:
        return [_rebuilt(get_args(kind)[0], item) for item in value]
    if get_origin(kind) is dict:
        return {key: _rebuilt(get_args(kind)[1], item) for key, item in value.items()}
    return np.array(value) if kind is np.ndarray else value


def write_part(table: pd.DataFrame, path: Path) -> None:
    arrow = pa.Table.from_pandas(table, preserve_index=False)
    options = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
    with replacing(path) as scratch, pa.ipc.new_file(str(scratch), arrow.schema, options=options) as writer:
        writer.write_table(arrow)


def read_part(path: Path) -> pd.DataFrame:
    with pa.ipc.open_file(path.read_bytes()) as reader:
        return reader.read_pandas()
