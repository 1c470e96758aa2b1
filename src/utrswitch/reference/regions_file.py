"""`regions.tsv`. Positions are 1-based and inclusive, and lists of blocks read `101-200,301-400`."""

from collections.abc import Mapping, Sequence
from itertools import chain, pairwise
from pathlib import Path
from urllib.parse import quote, unquote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from utrswitch.errors import InputError
from utrswitch.files.result_tables import unguard, write_table
from utrswitch.files.writing import check_version
from utrswitch.reference.bulk import collector_paused, split_blocks
from utrswitch.reference.region import Blocks, Region

FORMAT_VERSION = 1

_NAMES = ("region_id", "gene_id", "gene_name", "chrom")
_BLOCKS = ("exons", "introns", "variable", "sense_neighbours", "antisense_neighbours")
_COLUMNS = (
    *(*_NAMES, "start", "end", "strand", "event", "stop_codon", "annotated_ends"),
    *(*_BLOCKS, "room", "shared_with", "splice_sites"),
)


def write_regions(regions: Sequence[Region], path: Path, entrez: Mapping[str, str] | None = None) -> None:
    columns = {name: [getattr(region, name) for region in regions] for name in _COLUMNS}
    table = pd.DataFrame(
        columns
        | {name: _block_texts(columns[name]) for name in _BLOCKS}
        | {name: _position_texts(columns[name]) for name in ("annotated_ends", "splice_sites")}
        | {
            "stop_codon": pd.array(columns["stop_codon"], "Int64") + 1,
            "shared_with": [",".join(map(_escaped, genes)) or None for genes in columns["shared_with"]],
        }
    )
    if entrez:
        table["entrez_id"] = table["gene_id"].map(entrez)
    write_table(table.assign(start=table["start"] + 1, format_version=FORMAT_VERSION), path)


def read_regions(path: Path) -> list[Region]:
    try:
        with path.open("rb") as stream:
            table = pyarrow.csv.read_csv(
                stream,
                pyarrow.csv.ReadOptions(use_threads=False, block_size=2**24),
                pyarrow.csv.ParseOptions(delimiter="\t"),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(_COLUMNS, pa.string())),
            )
        for version in table["format_version"].unique().to_pylist():
            check_version(path, version, FORMAT_VERSION)
        with collector_paused():
            regions = [region for batch in table.to_batches() for region in _regions(batch)]
    except (ValueError, KeyError):
        raise InputError(
            f"{path}: this is not a table of regions. Give the file that `utrswitch regions` wrote."
        ) from None
    return sorted(regions, key=lambda region: (region.chrom, region.start))


def _escaped(gene_id: str) -> str:
    return "%4EA" if gene_id == "NA" else quote(gene_id, safe=":|/")


def _position_texts(column: list[tuple[int, ...]]) -> list[str | None]:
    return [",".join([str(position + 1) for position in positions]) or None for positions in column]


def _block_texts(column: list[Blocks]) -> pd.Series:
    offsets = np.cumsum([0, *map(len, column)])
    edges = np.fromiter(chain.from_iterable(chain.from_iterable(column)), np.int64, 2 * offsets[-1])
    starts, ends = (pa.array(values).cast(pa.string()) for values in (edges[::2] + 1, edges[1::2]))
    texts = pc.binary_join(pa.ListArray.from_arrays(offsets, pc.binary_join_element_wise(starts, ends, "-")), ",")
    return pc.if_else(pc.equal(texts, ""), None, texts).to_pandas()


def _regions(batch: pa.RecordBatch) -> list[Region]:
    starts, ends, room = (batch[name].cast(pa.int64()).to_numpy() for name in ("start", "end", "room"))
    if not ((starts >= 1) & (ends >= starts) & np.isin(batch["strand"].to_pylist(), ["+", "-"])).all():
        raise ValueError
    columns = (
        *([unguard(name) if name[:1] == "'" else name for name in batch[column].to_pylist()] for column in _NAMES),
        (starts - 1).tolist(),
        ends.tolist(),
        batch["strand"].to_pylist(),
        batch["event"].to_pylist(),
        [None if text == "NA" else int(text) - 1 for text in batch["stop_codon"].to_pylist()],
        _positions(batch["annotated_ends"]),
        *(_blocks(batch[name]) for name in _BLOCKS),
        room.tolist(),
        [
            () if text == "NA" else tuple(map(unquote, unguard(text).split(",")))
            for text in batch["shared_with"].to_pylist()
        ],
        _positions(batch["splice_sites"]),
    )
    return list(map(Region, *columns))


def _number_lists(texts: pa.StringArray) -> tuple[np.ndarray, np.ndarray]:
    """All the numbers of a column, and where each row's begin."""
    lists = pc.ascii_split_whitespace(
        pc.replace_substring(pc.replace_substring(pc.if_else(pc.equal(texts, "NA"), None, texts), ",", " "), "-", " ")
    )
    return lists.values.cast(pa.int64()).to_numpy(), lists.offsets.to_numpy()


def _positions(texts: pa.StringArray) -> list[tuple[int, ...]]:
    numbers, offsets = _number_lists(texts)
    flat = tuple((numbers - 1).tolist())
    return [flat[first:last] for first, last in pairwise(offsets.tolist())]


def _blocks(texts: pa.StringArray) -> list[Blocks]:
    edges, offsets = _number_lists(texts)
    if (offsets % 2).any():
        raise ValueError
    return split_blocks(edges[::2] - 1, edges[1::2], offsets // 2)
