"""Published experiments, each from its own sheet."""

import pytest

import utrswitch
from utrswitch.results.summary import summarise

# Sheet, the file that goes with it, and the options that a user would give.
SETS = {
    "apaeval": ("apaeval_2v2/samples.csv", "gencode_2genes_noChr.vM18.annotation.gtf", {"reference": "siControl"}),
    "airway": ("airway/samples.csv", "Homo_sapiens.GRCh37.75_subset.gtf", {"blocking": "cell_line"}),
    "fly": ("dapars_fly/samples.csv", "example.gtf", {}),
    "cerebellum": ("cerebellum_null/samples.csv", "mm9_chr19_knownGene.gtf.gz", {"reference": "rep1"}),
    "maqc": ("maqc_brain_uhr/samples.csv", "refseq_hg19.gtf", {"reference": "UHR"}),
    "amygdala": ("brainspan_chr21/samples.csv", "refseq_hg19_chr21.gtf", {"reference": "fetal"}),
    "cortex": ("brainspan_chr21/samples_A1C.csv", "refseq_hg19_chr21.gtf", {"reference": "fetal"}),
    "yeast": ("yeast_lee/samples.csv", "utr3_chr13.bed", {"reference": "isowt"}),
    "polyaminer": ("polyaminer_3seq/samples.csv", "VMA21.hg38.gtf", {"assay": "3prime"}),
    "sierra": (
        "sierra_10x/samples.csv",
        "Vignette_cellranger_genes_subset.gtf",
        {"assay": "3prime", "reference": "sham"},
    ),
    "jurkat": ("count_tables/jurkat_samples.csv", "jurkat_pas.tsv", {"reference": "resting"}),
}


@pytest.fixture(scope="module")
def analysed(data, tmp_path_factory):
    runs = {}

    def results(name):
        if name not in runs:
            sheet, other, options = SETS[name]
            given = {"counts" if other.endswith(".tsv") else "annotation": (data / sheet).with_name(other)}
            folder = tmp_path_factory.mktemp(name)
            runs[name] = utrswitch.run(data / sheet, folder, skip_report=True, threads=1, **given, **options)
        return runs[name]

    return results


def surest(results):
    return results.switches().sort_values("p_value").drop_duplicates("gene_name").set_index("gene_name")


@pytest.mark.parametrize("name", SETS)
def test_regions_are_tested_in_every_contrast(analysed, name):
    tables = analysed(name).switch_tables
    assert len(tables) == (3 if name == "yeast" else 1)
    for table in tables.values():
        tested = table[table["status"] == "tested"]
        assert len(tested) and tested["p_value"].between(0, 1).all()


def test_maqc_has_the_known_signs(analysed):
    change = surest(analysed("maqc"))["delta_usage"]
    assert (change[["C1orf21", "RER1", "RPL22", "CACYBP"]] > 0).all() and change["FBXO44"] < 0


def test_maqc_copies_do_not_pass_for_replicates(analysed):
    results = analysed("maqc")
    assert any("agree better than counting noise" in warning for warning in summarise(results.folder).warnings)
    assert (results.switches().query("status == 'tested'")["call"] == "none").mean() > 0.5
