"""The ninth column of GTF (`key "value";`) and GFF3 (`key=value;`)."""

import re
from collections.abc import Callable
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_GFF3_START = re.compile(r'[\s"]*[^\s";=]+ ?=')

# Biotypes, tags and feature types that cast doubt on a transcript's 3' end.
_DEFECTS = {
    "retained_intron": "retained_intron",
    "aberrant_processed_transcript": "retained_intron",
    "nonsense_mediated_decay": "decay_target",
    "NMD_transcript_variant": "decay_target",
    "non_stop_decay": "decay_target",
    "mRNA_end_NF": "end_not_found",
    "cds_end_NF": "end_not_found",
}
_SMALL_RNAS = (  # none of which has a poly(A) tail
    "(?:sn|sno|sca|mi|r|t|s|sc|vault|Mt_t|Mt_r)RNA|(?:misc|vault|Y|RNase_MRP|RNase_P|SRP|telomerase)_RNA|ribozyme"
)


def is_gff3(attributes: str) -> bool:
    return _GFF3_START.match(attributes) is not None


def gtf_values(attributes: pa.StringArray, *keys: str) -> pa.StringArray:
    """The value of the first of the keys that each line has, or "". Quotes may be missing, or doubled."""
    key = keys[0]
    values = _fill(_enclosed(attributes, f'{key} "', '"', b"; "), attributes, lambda rest: _any_gtf_form(rest, key))
    return _fill(values, attributes, lambda rest: gtf_values(rest, *keys[1:])) if keys[1:] else values


def gff3_values(attributes: pa.StringArray, key: str) -> pa.StringArray:
    """Values as written, so that an escaped comma can still be told from one that separates."""
    any_form = rf'(?:^|;)[ "]*{key} ?=(?P<value>[^;\t\n]*)'
    return _fill(_enclosed(attributes, f"{key}=", ";", b";"), attributes, lambda rest: _extract(rest, any_form))


def gff3_texts(attributes: pa.StringArray, *keys: str) -> list[str]:
    """The decoded value of the first of the keys that each line has, or ""."""
    columns = [gff3_values(attributes, key).to_pylist() for key in keys]
    return [decode(next(filter(None, values), "")) for values in zip(*columns, strict=True)]


def decode(value: str) -> str:
    return " ".join(unquote(value).split()) if "%" in value else value


def without_comments(attributes: pa.StringArray) -> pa.StringArray:
    """In GTF, a # that starts a word outside quotes begins a comment."""
    if not pc.match_substring(attributes, "#").true_count:
        return attributes
    return pc.replace_substring_regex(attributes, r'^((?:[^"]|"[^"]*")*?[;\s])#.*', r"\1")


def defects(attributes: pa.StringArray, *kinds: pa.StringArray) -> list[str]:
    """`kinds` are the columns that may hold a biotype: the feature's type, and its source."""
    text = pc.binary_join_element_wise("", *kinds, attributes, "\t")
    words = _extract(text, rf"\b(?P<word>{'|'.join(_DEFECTS)})\b").to_pylist()
    # Only as a whole value, since "tRNA methyltransferase" is a protein. RefSeq's gbkey misc_RNA is any non-coding RNA.
    small = pc.match_substring_regex(text, rf'(?:\t|(?:_|bio)type[ =]"*)(?:{_SMALL_RNAS})(?:["\t;\n]|$)').to_pylist()
    return [_DEFECTS.get(word, "small_rna" if is_small else "") for word, is_small in zip(words, small, strict=True)]


def entrez_ids(attributes: pa.StringArray) -> list[str]:
    """From RefSeq's `db_xref "GeneID:7157"` or `Dbxref=GeneID:7157`, or ""."""
    if not pc.match_substring(attributes, "GeneID:").true_count:
        return [""] * len(attributes)
    return list(_extract(attributes, r"\bGeneID:(?P<number>\d+)").to_pylist())


def _any_gtf_form(attributes: pa.StringArray, key: str) -> pa.StringArray:
    """A word inside a value, as in NCBI's note "... using gene prediction method", is no key."""
    text = pc.replace_substring_regex(attributes, rf'\pZ"(?:[^";][^"]*)?\b{key}\pZ[^"]*"', ' ""')
    value = r'"{2,}(?:[;\s]|$)|"+(?P<quoted>[^"\n]*?)"|(?P<bare>[^";\t\n]*)'  # the first is an empty one
    return _extract(text, rf'(?:^|[;\pZ"]){key}\pZ+(?:{value})')


def _enclosed(text: pa.StringArray, opening: str, closing: str, after: bytes) -> pa.StringArray:
    """What stands between two marks, or "". This reads the usual form five times as fast as a regular expression."""
    if not len(text):
        return text
    _, offsets, content = text.buffers()
    bounds = np.frombuffer(offsets, np.int32)[text.offset : text.offset + len(text) + 1]

    def pieces(starts: np.ndarray, ends: np.ndarray) -> pa.StringArray:
        """The pieces at even places, and the gaps between them at odd ones. Nothing is copied."""
        edges = np.column_stack([starts, ends]).astype(np.int32).ravel()
        return pa.StringArray.from_buffers(len(edges) - 1, pa.py_buffer(edges), content)

    found = pc.find_substring(text, opening).to_numpy()
    before = np.frombuffer(content, np.uint8)[np.maximum(bounds[:-1] + found - 1, 0)]
    starts = np.where(
        (found == 0) | ((found > 0) & np.isin(before, list(after))), bounds[:-1] + found + len(opening), bounds[1:]
    )
    lengths = np.maximum(pc.find_substring(pieces(starts, bounds[1:]), closing).to_numpy()[::2], 0)
    return pc.ascii_trim(pieces(starts, starts + lengths).take(np.arange(0, 2 * len(text), 2)), ' "')


def _fill(
    values: pa.StringArray, attributes: pa.StringArray, read: Callable[[pa.StringArray], pa.StringArray]
) -> pa.StringArray:
    """Read the lines that gave no value in another way."""
    missing = pc.equal(values, "")
    return pc.replace_with_mask(values, missing, read(attributes.filter(missing))) if missing.true_count else values


def _extract(text: pa.StringArray, pattern: str) -> pa.StringArray:
    groups = pc.extract_regex(text, pattern).flatten()
    return pc.ascii_trim(pc.binary_join_element_wise(*groups, "").fill_null(""), ' "')
