"""Whatever is done to a sheet or a contrasts file, the outcome is a sound plan or an InputError."""

import gzip

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from utrswitch import InputError, check_design

FILES = {
    "sheet": b"sample,condition,bam,donor,rin\na,WT,a,1,7.5\nb,WT,b,2,8\nc,WT,c,3,6\nd,KO,d,1,9\ne,KO,e,2,7\n",
    "table": b"id,variable,reference,target,blocking,all_levels\nx,condition,WT,KO,donor;rin,no\ny,rin,,,,\n",
    "yaml": b"contrasts:\n  - id: x\n    comparison: [condition, WT, KO]\n    blocking_factors: [donor, rin]\n",
}
PIECES = [bytes([byte]) for byte in b"\0\n\r\t\x1f\xff ,;\"'#:[]{}&*!-.~/\\09"] + [b"", b"1e999", b"\xc2\x85", b"NA"]
EDITS = st.lists(st.tuples(st.integers(0, 120), st.integers(0, 6), st.sampled_from(PIECES)), min_size=1, max_size=3)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("damaged")
    for name in "abcde":
        (folder / name).write_text(name)
    return folder


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("damaged", FILES)
@settings(max_examples=150)
@given(edits=EDITS, packed=st.sampled_from([False] * 9 + [True]))
def test_damage_gives_a_plan_or_a_clear_error(folder, damaged, edits, packed):
    content = bytearray(gzip.compress(FILES[damaged], mtime=0) if packed else FILES[damaged])
    for start, length, piece in edits:
        content[start : start + length] = piece
    for name, clean in FILES.items():
        (folder / name).write_bytes(content if name == damaged else clean)
    try:
        plan = check_design(folder / "sheet", contrasts=folder / ("yaml" if damaged == "yaml" else "table"))
    except InputError as error:
        assert str(folder) in str(error)
    else:
        for contrast in plan.contrasts:
            assert {-1, 1} <= set(contrast.side)
            assert np.isfinite(contrast.tested).all() and np.isfinite(contrast.covariates).all()
            assert "/" not in contrast.id and not contrast.id.startswith(".")
