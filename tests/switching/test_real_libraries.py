"""The calibrated and the published test where the answer is known from other evidence."""

import pytest

from utrswitch.results.reader import Results
from utrswitch.settings.run import RunSettings
from utrswitch.steps.run import run

MACE_SITES = {"Cxadr": 78336751, "Wnk1": 119925551}
APAEVAL_GTF = "gencode_2genes_Chr_prefix.vM18.annotation.gtf"


def switches(sheet, outdir, **options):
    run(sheet, outdir, RunSettings(skip_report=True, **options))
    return Results(outdir).switches()


@pytest.mark.parametrize("method", ["published", "calibrated"])
def test_srsf3_knock_down_shortens_both_genes_at_their_mace_sites(data, tmp_path, method):
    folder = data / "apaeval_2v2"
    table = switches(
        folder / "samples.csv", tmp_path, annotation=folder / APAEVAL_GTF, reference="siControl", method=method
    )
    calls, others = (table.query(f"call != 'none' and event {is_} 'tandem'") for is_ in ("==", "!="))
    assert sorted(calls["gene_name"]) == sorted(MACE_SITES)
    # By MACE-seq, Cxadr's later last exon rises from 3% to 10% of the gene.
    expected = [["Cxadr", "last_exon", "lengthened"]] if method == "calibrated" else []
    assert others[["gene_name", "event", "call"]].to_numpy().tolist() == expected
    for row in calls.itertuples():
        assert row.call == "shortened"
        assert row.delta_usage < 0
        assert abs(row.site - MACE_SITES[row.gene_name]) <= 100
        assert method == "published" or row.site_low <= MACE_SITES[row.gene_name] <= row.site_high


@pytest.mark.parametrize("moved", [-2000, 2000])
def test_the_end_follows_the_reads_and_not_the_annotation(data, tmp_path, moved):
    folder, annotation = data / "apaeval_2v2", tmp_path / "moved.gtf"
    annotation.write_text((folder / APAEVAL_GTF).read_text().replace("78340760", str(78340760 + moved)))
    table = switches(folder / "samples.csv", tmp_path / "out", annotation=annotation, reference="siControl")
    (row,) = table[table["end"] == 78340760 + moved].itertuples()
    assert abs(row.end_used - 78340751) <= 100
    assert row.call == "shortened"


@pytest.mark.parametrize("events", ["tandem", "tandem,last_exon,intronic"])
def test_two_replicates_of_one_tissue_give_at_most_one_call(data, tmp_path, events):
    folder = data / "cerebellum_null"
    annotation = folder / "mm9_chr19_knownGene.gtf.gz"
    table = switches(folder / "samples.csv", tmp_path, annotation=annotation, reference="rep1", events=events)
    assert (table["status"] == "tested").sum() > 200
    assert (table["call"] != "none").sum() <= 1
