"""The ninth column of GTF (`key "value";`) and GFF3 (`key=value;`)."""

import re
from urllib.parse import unquote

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


def is_gff3(attributes: str) -> bool:
    return _GFF3_START.match(attributes) is not None


def gtf_values(attributes: pa.StringArray, *keys: str) -> pa.StringArray:
    """The value of the first of the keys that each line has, or "". Quotes may be missing, or doubled."""
    values = _extract(attributes, rf'(?:^|[;\s"]){keys[0]} +(?:"+(?P<quoted>[^"\n]*?)"|(?P<bare>[^";\t\n]*))')
    missing = pc.equal(values, "")
    if len(keys) == 1 or not pc.any(missing).as_py():
        return values
    return pc.replace_with_mask(values, missing, gtf_values(attributes.filter(missing), *keys[1:]))


def gff3_values(attributes: pa.StringArray, key: str) -> pa.StringArray:
    """Values as written, so that an escaped comma can still be told from one that separates."""
    return _extract(attributes, rf'(?:^|;)[ "]*{key} ?=(?P<value>[^;\t\n]*)')


def gff3_texts(attributes: pa.StringArray, *keys: str) -> list[str]:
    """The decoded value of the first of the keys that each line has, or ""."""
    columns = [gff3_values(attributes, key).to_pylist() for key in keys]
    return [decode(next(filter(None, values), "")) for values in zip(*columns, strict=True)]


def decode(value: str) -> str:
    return " ".join(unquote(value).split()) if "%" in value else value


def defects(types: pa.StringArray, attributes: pa.StringArray) -> list[str]:
    text = pc.binary_join_element_wise(types, attributes, " ")
    words = _extract(text, rf"\b(?P<word>{'|'.join(_DEFECTS)})\b")
    return [_DEFECTS.get(word, "") for word in words.to_pylist()]


def _extract(text: pa.StringArray, pattern: str) -> pa.StringArray:
    groups = pc.extract_regex(text, pattern).flatten()
    return pc.ascii_trim(pc.binary_join_element_wise(*groups, "").fill_null(""), ' "')
