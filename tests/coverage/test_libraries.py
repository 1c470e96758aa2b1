from dataclasses import replace

import pytest
from bams import as_dict, read, scanned, write_bam
from library_sets import FIRST_EXON, PILE, add_sample, load, plan_of, regions, settled

from utrswitch.coverage.checks.library_set import inspect, load_libraries
from utrswitch.design.plan_file import read_plan, write_plan
from utrswitch.errors import InputError, UsageError
from utrswitch.reference.regions_file import read_regions, write_regions
from utrswitch.settings.coverage import LibrarySettings
from utrswitch.steps.libraries import inspect_libraries
from utrswitch.steps.regions import make_regions


@pytest.mark.parametrize(("sense", "expected"), [(0.97, "forward"), (0.03, "reverse"), (0.5, "unstranded")])
def test_strandedness_is_found_and_stored(tmp_path, sense, expected):
    add_sample(tmp_path, "c1", sense)
    write_plan(plan_of(["c1"]), tmp_path / "plan.json")
    write_regions(regions(), tmp_path / "regions.tsv")
    notes = inspect_libraries(tmp_path / "plan.json", tmp_path / "regions.tsv", tmp_path, tmp_path, LibrarySettings())
    [library], _ = load_libraries(plan_of(["c1"]), regions(), tmp_path, tmp_path / "libraries.json", LibrarySettings())
    assert (library.strandedness, notes.warnings) == (expected, [])
    assert library == load(tmp_path, plan_of(["c1"]))[0][0]


@pytest.mark.parametrize(("sense", "claimed"), [(0.02, "forward"), (0.02, "unstranded"), (0.5, "reverse")])
def test_a_sheet_that_the_reads_contradict_is_followed_only_if_forced(tmp_path, sense, claimed):
    add_sample(tmp_path, "c1", sense)
    with pytest.raises(InputError, match=rf"calls 'c1' {claimed}, but it looks .* --force-strandedness"):
        load(tmp_path, plan_of(["c1"], strandedness=claimed))
    [library], notes = load(tmp_path, plan_of(["c1"], strandedness=claimed), force_strandedness=True)
    assert library.strandedness == claimed and "contradict" in notes.warnings[0]


def test_aliases_are_remembered(tmp_path):
    add_sample(tmp_path, "c1", chrom="NC_1")
    (tmp_path / "aliases").write_text("NC_1\tchr1\n")
    write_plan(plan_of(["c1"]), tmp_path / "plan.json")
    write_regions(regions(), tmp_path / "regions.tsv")
    settings = LibrarySettings(chrom_aliases=tmp_path / "aliases")
    inspect_libraries(tmp_path / "plan.json", tmp_path / "regions.tsv", tmp_path, tmp_path, settings)
    [library], _ = load_libraries(plan_of(["c1"]), regions(), tmp_path, tmp_path / "libraries.json", LibrarySettings())
    assert list(library.contigs) == ["chr1"]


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


@pytest.mark.parametrize(
    ("assay", "other_type"), [("rnaseq", {"paired": True}), ("rnaseq", {"sense": 0.5}), ("3prime", {"sense": 0})]
)
def test_library_type_is_blocked_on_and_must_not_be_confounded(tmp_path, assay, other_type):
    names, common = ["c1", "c2", "t1", "t2"], {"reach": PILE} if assay == "3prime" else {}
    for name in names:
        add_sample(tmp_path, name, **common | other_type if name[0] == "t" else common)
    with pytest.raises(InputError, match=r"column 'condition' is confounded with library type.*'t1', 't2'"):
        settled(tmp_path, plan_of(names, assay))
    ignored = settled(tmp_path, plan_of(names, assay), ignore_library_types=True)
    assert ignored.plan == plan_of(names, assay) and "unadjusted" in ignored.notes.warnings[0]

    for name in names:
        add_sample(tmp_path, name, **common | other_type if name[1] == "2" else common)
    plan = settled(tmp_path, plan_of(names, assay)).plan
    assert plan.contrasts[0].covariates in (((0,), (1,)) * 2, ((1,), (0,)) * 2)
    assert "was adjusted" in load(tmp_path, plan)[1].warnings[0]
    with pytest.raises(UsageError, match=r"plan.json that it writes"):
        load(tmp_path, plan_of(names, assay))
    assert not load(tmp_path, plan_of(names, assay, strata=(0, 1, 0, 1)))[1].warnings


@pytest.mark.parametrize(("reach", "assay", "other"), [(PILE, "3prime", "rnaseq"), ((0, 1900), "rnaseq", "3prime")])
def test_the_assay_is_found_and_another_is_refused(tmp_path, reach, assay, other):
    add_sample(tmp_path, "c1", reach=reach)
    write_plan(replace(plan_of(["c1"]), assay_given=False), tmp_path / "first.json")
    write_regions(regions(), tmp_path / "regions.tsv")
    inspect_libraries(tmp_path / "first.json", tmp_path / "regions.tsv", tmp_path, tmp_path, LibrarySettings())
    assert read_plan(tmp_path / "plan.json").assay == assay
    with pytest.raises(UsageError, match=r"plan.json that it writes"):
        load_libraries(plan_of(["c1"], other), regions(), tmp_path, tmp_path / "libraries.json", LibrarySettings())
    with pytest.raises(InputError, match=f"Give --assay {assay}, or --force-assay"):
        load(tmp_path, plan_of(["c1"], other))
    forced = settled(tmp_path, plan_of(["c1"], other), force_assay=True)
    assert forced.plan.assay == other and "may be false" in forced.notes.warnings[0]
    assert not settled(tmp_path, plan_of(["c1"], assay), force_assay=True).notes.warnings


@pytest.mark.parametrize(
    ("reaches", "words"),
    [([FIRST_EXON], "5' ends"), ([PILE, (0, 1900)], "two assays"), ([(0, 820)], "cannot be told")],
)
def test_data_of_no_one_assay_are_refused(tmp_path, reaches, words):
    names = [f"c{number}" for number in range(len(reaches))]
    for name, reach in zip(names, reaches, strict=True):
        add_sample(tmp_path, name, reach=reach)
    with pytest.raises(InputError, match=words):
        settled(tmp_path, replace(plan_of(names), assay_given=False))


def test_stacked_reads_are_told_from_short_utrs_and_past_an_annotation_that_stops_early(tmp_path):
    auto, options = replace(plan_of(["c1"]), assay_given=False), LibrarySettings()
    add_sample(tmp_path, "c1", sense=0, reach=(0, 10))
    for first, last in (300, 0), (2000, 200):  # from the true end
        cut = [
            replace(gene, exons=(), introns=(), start=start, end=start + first - last)
            for gene in regions()
            for start in [gene.end - first if gene.strand == "+" else gene.start + last]
        ]
        found = inspect(auto, cut, tmp_path, options)
        assert (found.plan.assay, found.libraries[0].strandedness) == ("3prime", "reverse")


def scan_as(folder, name, records, **options):
    scanned(folder, write_bam(folder / f"{name}.bam", records), **options).path.rename(folder / f"{name}.parquet")


def test_copies_are_refused(tmp_path):
    for name in "c1", "c2":
        scan_as(tmp_path, name, [read(10)])
    with pytest.raises(InputError, match="'c1' and 'c2' are made from identical files"):
        load(tmp_path, plan_of(["c1", "c2"]))


def test_reading_options_are_part_of_the_type(tmp_path):
    for start, name in enumerate(["c1", "t1"]):
        scan_as(tmp_path, name, [read(start)], drop_duplicates=name == "t1")
    with pytest.raises(InputError, match="read with --drop-duplicates in 't1'"):
        load(tmp_path, plan_of(["c1", "t1"]))


def test_barcodes_without_umis_are_pointed_out(tmp_path):
    scan_as(tmp_path, "c1", [read(10, CB="ACGT-1", ZZ="ACGTACGT"), read(10)])
    no_umis, invalid = load(tmp_path, plan_of(["c1"], "3prime", "forward"))[1].warnings
    assert "no UMI" in no_umis and "no valid cell barcode" in invalid


@pytest.mark.parametrize("clue", ["tail", "ts", "XS", "gene"])
def test_unoriented_long_reads_give_only_their_three_prime_ends(tmp_path, clue):
    records = []
    for number in range(400):
        region, is_flipped = regions()[number % 2], number % 4 > 1
        is_plus = region.strand == "+"
        details = {
            "tail": {"sequence": "C" * 1500 + "A" * 20 if is_plus else "T" * 20 + "C" * 1500},
            "ts": {"ts": "-" if is_flipped else "+"},
            "XS": {"XS": region.strand},
            "gene": {},
        }[clue]
        cigar = ("1500M20S" if is_plus else "20S1500M") if clue == "tail" else "1500M"
        records.append(read(region.start + 500 * is_plus, cigar, 16 * (is_plus == is_flipped), **details))
    scan_as(tmp_path, "c1", records)
    [library], notes = load(tmp_path, plan_of(["c1"], "3prime"), None if clue == "gene" else [])
    assert not notes.warnings
    assert as_dict(library.read("chr1").cleavage_ends("+")) == {regions()[0].end - 1: 200}
    assert as_dict(library.read("chr1").cleavage_ends("-")) == {regions()[1].start: 200}


def test_three_prime_reads_with_no_strand_are_refused(tmp_path):
    add_sample(tmp_path, "c1", sense=0.5, reach=PILE)
    with pytest.raises(InputError, match="no clear strand"):
        load(tmp_path, plan_of(["c1"], "3prime"))
    assert "both strands" in load(tmp_path, plan_of(["c1"], "3prime"), force_strandedness=True)[1].warnings[0]


def test_an_orientation_that_cannot_be_found_is_asked_for(tmp_path):
    add_sample(tmp_path, "c1", reach=PILE)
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
