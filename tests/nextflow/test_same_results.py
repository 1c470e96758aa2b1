import pytest
import yaml
from nextflow.pipeline import NEWEST, OLDEST, Nextflow, assert_same_results, utrswitch

from utrswitch import __version__

pytestmark = pytest.mark.nextflow


@pytest.mark.parametrize(
    ("kind", "version", "strict", "options", "table"),
    [
        ("rnaseq", NEWEST, True, [], "report.html"),
        ("3prime", OLDEST, False, ["--skip-report", "--min-site-reads", "8"], "sites.tsv"),
        ("counts", NEWEST, False, ["--skip-report", "--alpha", "0.01"], "treated_vs_control/mbeta.tsv"),
        ("cells", OLDEST, False, ["--skip-report"], "cells.h5ad"),
    ],
    ids=["rnaseq", "3prime", "counts", "cells"],
)
def test_the_test_profile_gives_what_run_gives(tmp_path, kind, version, strict, options, table):
    nextflow, results = Nextflow(tmp_path, version, strict), tmp_path / "results"
    nextflow.run("--test_data", kind, "--outdir", results, *options)

    data = next(tmp_path.glob("work/*/*/part/data"))
    utrswitch(
        *("run", "--input", data / "samples.csv", "--annotation", data / "genes.gtf", "--fasta", data / "genome.fa"),
        *("--polya-sites", data / "atlas.bed", "--gene-sets", data / "sets.gmt", "--outdir", tmp_path / "expected"),
        *{"counts": ["--counts", data / "counts.tsv"], "cells": ["--cells", data / "cells.csv"]}.get(kind, []),
        *options,
    )
    assert_same_results(results, tmp_path / "expected")
    assert (results / table).stat().st_size
    assert any("\tshortened" in path.read_text() for path in results.glob("*/switches.tsv"))
    assert ("_vs_rest" if kind == "cells" else "treated_vs_control: ") in nextflow.output
    versions = yaml.safe_load((results / "pipeline_info" / "utrswitch_software_mqc_versions.yml").read_text())
    assert versions["UTRSWITCH:TEST:MDFDR"] == {"utrswitch": __version__, "pipeline": __version__}
