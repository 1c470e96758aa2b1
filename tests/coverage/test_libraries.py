import numpy as np
import pytest
from bams import read, scanned, write_bam

from utrswitch.coverage.checks.library_set import load_libraries
from utrswitch.coverage.sample_file import write_reads
from utrswitch.design.plan import Contrast, Plan, Sample
from utrswitch.design.plan_file import write_plan
from utrswitch.errors import InputError
from utrswitch.reference.region import Region
from utrswitch.reference.regions_file import read_regions, write_regions
from utrswitch.settings.coverage import LibrarySettings
from utrswitch.steps.libraries import inspect_libraries
from utrswitch.steps.regions import make_regions

GENES, SPACING = 60, 20_000


def regions(shift=0):
    """Genes on alternate strands, each with a 3'UTR of 2 kb, an intron and an exon."""
    made = []
    for gene in range(GENES):
        start, strand = gene * SPACING + 10_000 + shift, "+-"[gene % 2]
        exon, intron = ((-5300, -5000), (-5000, 0)) if strand == "+" else ((7000, 7300), (2000, 7000))
        exons, introns = (((start + low, start + high),) for low, high in (exon, intron))
        place = f"g{gene}:1", f"g{gene}", f"g{gene}", "chr1", start, start + 2000, strand, "tandem"
        made.append(Region(*place, None, (), exons, introns, (), (), (), 5000))
    return made


def add_sample(folder, name, sense=1.0, paired=False, chrom="chr1", length=2_000_000, piled=False):
    draw = np.random.default_rng(1)
    gene = draw.integers(GENES, size=6000)
    offset = np.where(gene % 2, 0, 1900) if piled else draw.integers(1900, size=len(gene))
    start, reverse = gene * SPACING + 10_000 + offset, (gene % 2 == 1) == (draw.random(len(gene)) < sense)
    path = folder / f"{name}.parquet"
    write_reads(path, {chrom: length}, gene * 0, start, start + 100, reverse, paired=paired, read_length=50)


def plan_of(names, assay="rnaseq", strandedness="auto", strata=None):
    samples = tuple(Sample(name, name, (), strandedness, name[0], {}) for name in names)
    treated = [name.startswith("t") for name in names]
    design = tuple(2 * side - 1 for side in treated), strata or (0,) * len(names), ((),) * len(names)
    described = "t_vs_c", "two_groups", "condition", "c", "t", (), tuple(names), tuple(name[0] for name in names)
    contrast = Contrast(*described, *design, tuple((float(side),) for side in treated))
    return Plan(assay, samples, (contrast,) if any(treated) else (), 1)


def load(folder, plan, known=None, **options):
    return load_libraries(plan, regions() if known is None else known, folder, None, LibrarySettings(**options))


@pytest.mark.parametrize(("sense", "expected"), [(0.97, "forward"), (0.03, "reverse"), (0.5, "unstranded")])
def test_strandedness_is_found_and_stored(tmp_path, sense, expected):
    add_sample(tmp_path, "c1", sense)
    write_plan(plan_of(["c1"]), tmp_path / "plan.json")
    write_regions(regions(), tmp_path / "regions.tsv")
    notes = inspect_libraries(tmp_path / "plan.json", tmp_path / "regions.tsv", tmp_path, tmp_path, LibrarySettings())
    [library], _ = load_libraries(plan_of(["c1"]), regions(), tmp_path, tmp_path / "libraries.json", LibrarySettings())
    assert (library.strandedness, notes.warnings) == (expected, [])
    assert library == load(tmp_path, plan_of(["c1"]))[0][0]


def test_the_sheet_overrides_the_data_with_a_warning(tmp_path):
    add_sample(tmp_path, "c1", 0.02)
    [library], notes = load(tmp_path, plan_of(["c1"], strandedness="forward"))
    assert library.strandedness == "forward"
    assert "looks reverse" in notes.warnings[0]


def test_chromosome_names_may_differ_between_samples(tmp_path):
    add_sample(tmp_path, "c1", chrom="1")
    add_sample(tmp_path, "t1", chrom="Chr1")
    libraries, _ = load(tmp_path, plan_of(["c1", "t1"]))
    assert [library.read("chr1").fragment_ends("-").count.sum() > 2000 for library in libraries] == [True, True]
    libraries, _ = load(tmp_path, plan_of(["c1", "t1"], strandedness="forward"), [])
    assert [list(library.contigs) for library in libraries] == [["1"], ["1"]]
    add_sample(tmp_path, "t1", chrom="NC_000001.11")
    with pytest.raises(InputError, match=r"'t1'.*NC_000001.11.*chr1"):
        load(tmp_path, plan_of(["c1", "t1"]))


@pytest.mark.parametrize(
    ("lengths", "shift", "words"),
    [
        ((900_000, 900_000), 0, "past the end"),
        ((2_000_000, 2_000_100), 0, "different assemblies"),
        ((2_000_000,) * 2, 2500, None),
    ],
)
def test_the_wrong_assembly_is_refused(tmp_path, lengths, shift, words):
    for name, length in zip(["c1", "t1"], lengths, strict=True):
        add_sample(tmp_path, name, length=length)
    with pytest.raises(InputError, match=words or "denser in their exons"):
        load(tmp_path, plan_of(["c1", "t1"]), regions(shift))
    assert load(tmp_path, plan_of(["c1", "t1"]), regions(shift), skip_assembly_check=True)[0]


@pytest.mark.parametrize("other_type", [{"paired": True}, {"sense": 0.5}])
def test_library_type_must_not_be_confounded_with_the_contrast(tmp_path, other_type):
    names = ["c1", "c2", "t1", "t2"]
    for name in names:
        add_sample(tmp_path, name, **other_type if name[0] == "t" else {})
    with pytest.raises(InputError, match=r"column 'condition' is confounded with library type .*'t1', 't2'"):
        load(tmp_path, plan_of(names))
    for name in names:
        add_sample(tmp_path, name, **other_type if name[1] == "2" else {})
    assert "mixes library types" in load(tmp_path, plan_of(names))[1].warnings[0]
    assert not load(tmp_path, plan_of(names, strata=(0, 1, 0, 1)))[1].warnings


@pytest.mark.parametrize(("piled", "assay", "other"), [(True, "3prime", "rnaseq"), (False, "rnaseq", "3prime")])
def test_data_unlike_the_assay_are_pointed_out(tmp_path, piled, assay, other):
    add_sample(tmp_path, "c1", piled=piled)
    assert not load(tmp_path, plan_of(["c1"], assay))[1].warnings
    assert f"--assay {assay}" in load(tmp_path, plan_of(["c1"], other))[1].warnings[0]


def test_copied_files_and_differing_options_are_pointed_out(tmp_path):
    for name, start in ("c1", 10), ("c2", 10), ("c3", 11):
        bam = write_bam(tmp_path / f"{name}.bam", [read(start)])
        scanned(tmp_path, bam, drop_duplicates=name == "c3").path.rename(tmp_path / f"{name}.parquet")
    options, copies = load(tmp_path, plan_of(["c1", "c2", "c3"], strandedness="forward"))[1].warnings
    assert "Only 'c3' had --drop-duplicates" in options
    assert "'c1' and 'c2'" in copies


def test_an_orientation_that_cannot_be_found_is_asked_for(tmp_path):
    add_sample(tmp_path, "c1", piled=True)
    with pytest.raises(InputError, match="strandedness column"):
        load(tmp_path, plan_of(["c1"], "3prime"), [])


def test_eight_protocols_are_oriented_with_or_without_genes(data, tmp_path):
    make_regions(data / "mito_3seq" / "chrM_genes.bed", tmp_path / "regions.tsv")
    bams = sorted((data / "mito_3seq").glob("*.bam"))
    for bam in bams:
        scanned(tmp_path, bam).path.rename(tmp_path / f"{bam.stem}.parquet")
    expected = {bam.stem: "forward" if bam.stem in ("3seq_mayr", "aseq") else "reverse" for bam in bams}
    assert len(expected) == 8
    for known in read_regions(tmp_path / "regions.tsv"), []:
        assert load(tmp_path, plan_of(list(expected), "3prime"), known)[1].facts["strandedness"] == expected
