import itertools
import re
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from utrswitch.commands.main import main
from utrswitch.errors import InputError
from utrswitch.files.result_tables import read_table, write_table
from utrswitch.motifs.matched_sets import stratified_tail
from utrswitch.motifs.readers import read_features, read_motifs, read_seeds
from utrswitch.motifs.targets import IUPAC, Motif
from utrswitch.reference.genome import Genome, reverse_complement
from utrswitch.settings.design import PlanSettings
from utrswitch.steps.motifs import Searches, search
from utrswitch.steps.plan import plan_run

MATURE = ">hsa-miR-1-3p MIMAT0000416\nUGGAAUGUAAAGAAGUAUGUAU\n>hsa-miR-206\nuggaauguaagg\naagugugugg\n"
FAMILIES = (
    "miR family\tSeed+m8\tSpecies ID\tMiRBase ID\n"
    "miR-1-3p/206\tGGAAUGU\t9606\thsa-miR-206\n"
    "let-7-5p\tGAGGUAG\t10090\tmmu-let-7a-5p\n"
)
# An 8mer at 11-18, before the interval; a 7mer-m8 at 31-37, inside it; a 6mer; and a 7mer-A1 at 71-77, past it.
TEXT = (
    "".join(word.ljust(20, "G") for word in ("ACATTCCA", "ACATTCC", "CATTCC", "CATTCCA")).rjust(90, "G").ljust(100, "G")
)


def written(path, text):
    path.write_text(text)
    return path


def switches(*calls, site=30, low=25, high=45):
    """Rows for chromosome `+` and its mirror image `-`, both of 100 bases."""
    plus = {"site": site, "site_low": low, "site_high": high, "end_used": 100}
    minus = {"site": 101 - site, "site_low": 101 - high, "site_high": 101 - low, "end_used": 1}
    rows = [
        dict.fromkeys(["region_id", "gene_id", "gene_name"], f"{strand}{index}")
        | {"chrom": strand, "strand": strand, "call": call, **place}
        for index, call in enumerate(calls)
        for strand, place in (("+", plus), ("-", minus))
    ]
    return pd.DataFrame(rows).assign(
        event="tandem", status="tested", start=1, end=100, reads_reference=50, reads_target=50
    )


def genome(folder, text=TEXT):
    return Genome(written(folder / "genome.fa", f">+\n{text}\n>-\n{reverse_complement(text.encode()).decode()}\n"))


def listed(hits, *columns):
    return list(hits[list(columns)].itertuples(index=False, name=None))


def test_seed_matches_are_typed_and_marked_on_both_strands(tmp_path):
    seeds = read_seeds(written(tmp_path / "mature", MATURE), None)
    assert seeds == [Motif("seed", "hsa-miR-1-3p;hsa-miR-206", "ACATTCC")]
    hits, tests = search(switches("shortened", "none"), Searches(seeds, {}), genome(tmp_path))
    assert listed(hits, "strand", "start", "end", "match", "certainty", "effect") == [
        ("+", 31, 37, "7mer-m8", "unsure", "lost"),
        ("+", 71, 77, "7mer-A1", "sure", "lost"),
        ("-", 24, 30, "7mer-A1", "sure", "lost"),
        ("-", 64, 70, "7mer-m8", "unsure", "lost"),
    ]
    assert listed(tests, "segments", "segments_with_hit", "hits", "expected_hits", "p_value") == [(2, 2, 4, 4, 1)]


@settings(max_examples=40)
@given(st.text("ACGTAAN", min_size=100, max_size=100), st.text("AAWRNNDT", min_size=3, max_size=9), st.integers(1, 99))
def test_motif_hits_are_those_of_a_regular_expression(tmp_path_factory, text, pattern, low):
    table, high = switches("lengthened", site=low, low=low, high=min(low + 9, 99)), min(low + 9, 99)
    hits, _ = search(table, Searches([Motif("motif", "m", pattern)], {}), genome(tmp_path_factory.mktemp("g"), text))
    expression = "(?=" + "".join(f"[{IUPAC[letter]}]" for letter in pattern) + ")"
    starts = [match.start() for match in re.finditer(expression, text) if match.start() + len(pattern) > low]
    expected = [(start + 1, "sure" if start >= high else "unsure") for start in starts]
    assert listed(hits[hits["strand"] == "+"], "start", "certainty") == expected
    assert listed(hits[hits["strand"] == "-"].eval("start = 101 - end")[::-1], "start", "certainty") == expected


def test_features_overlap_by_strand_and_need_no_genome(tmp_path):
    rows = [
        "+ 0 25 far 0 +",
        "+ 0 26 edge 0 +",
        "+ 45 200 in 0 .",
        "+ 50 60 in 0 -",
        "- 5 55 in 0 -",
        "- 5 56 edge 0 -",
    ]
    bed = written(tmp_path / "bed", "\n".join(rows).replace(" ", "\t"))
    hits, tests = search(switches("shortened"), Searches([], {bed: read_features(bed)}), None)
    assert listed(hits, "chrom", "name", "start", "end", "certainty") == [
        ("+", "edge", 1, 26, "unsure"),
        ("+", "in", 46, 200, "sure"),
        ("-", "in", 6, 55, "sure"),
        ("-", "edge", 6, 56, "unsure"),
    ]
    assert tests["p_value"].isna().all()  # there is nothing to compare with


@pytest.mark.parametrize("gap", ["\t", " "])
@pytest.mark.parametrize(
    ("last_columns", "expected"),
    [
        ("9,0,0 2 10,100, 0,390,", [(10, 20), (400, 500)]),
        ("9,0,0", [(10, 500)]),
        ("0 2 7 8", [(10, 500)]),  # counts, not blocks
    ],
)
def test_a_feature_is_its_blocks(tmp_path, gap, last_columns, expected):
    bed = written(tmp_path / "bed", f"# peaks\n1 10 500 m6A 0 - 10 500 {last_columns}\n".replace(" ", gap))
    (features,) = read_features(bed)
    assert (features.name, set(features.chrom), set(features.strand)) == ("m6A", {"1"}, {"-"})
    assert list(zip(features.start, features.end, strict=True)) == expected


def test_peaks_with_their_own_names_are_one_set(tmp_path):
    bed = written(tmp_path / "peaks.bed", "".join(f"1\t{index}\t99\tpeak{index}\n" for index in range(30)))
    assert [(features.name, len(features.start)) for features in read_features(bed)] == [("peaks.bed", 30)]


@pytest.mark.parametrize(
    "table",
    [
        switches("none"),
        switches("shortened").assign(event="last_exon"),
        switches("none").assign(status="too_few_reads", site=np.nan),
    ],
)
def test_no_called_segments_give_empty_tables(tmp_path, table):
    bed = written(tmp_path / "bed", "+\t5\t50\n")
    hits, tests = search(table, Searches([Motif("motif", "m", "CAT")], {bed: read_features(bed)}), genome(tmp_path))
    assert hits.empty and tests.empty and "certainty" in hits and "q_value" in tests


def test_a_file_of_several_species_needs_a_choice(tmp_path):
    path = written(tmp_path / "families", FAMILIES)
    assert read_seeds(path, "9606") == read_seeds(path, "HSA") == [Motif("seed", "miR-1-3p/206", "ACATTCC")]
    for species, message in ((None, "several species"), ("dme", "no microRNA of the species")):
        with pytest.raises(InputError, match=message):
            read_seeds(path, species)
    with pytest.raises(InputError, match="hairpin"):
        read_seeds(written(path, ">hsa-mir-1\n" + "ACGU" * 20), None)


@pytest.mark.parametrize(
    "text",
    [
        ">ARE\nuauuuau\n>PUM\nUGUAHAUA\n",
        "ARE\tUAUUUAU\nPUM\tTGTAHATA\n",
        "# my motifs\nARE UAUUUAU\n\nPUM UGUAHAUA",
        "Sequence;Name;Note\r\nUAUUUAU;ARE;a\r\nUGUAHAUA;PUM;b\r\n",
    ],
)
def test_motif_files_as_people_write_them(tmp_path, text):
    assert read_motifs(written(tmp_path / "m", text)) == [
        Motif("motif", "ARE", "TATTTAT"),
        Motif("motif", "PUM", "TGTAHATA"),
    ]


@settings(max_examples=150)
@given(st.sampled_from([MATURE, FAMILIES, "name,motif\nARE,AUUUA\n", "1\t5\t9\ta\t0\t+\n"]), st.data())
def test_damaged_files_end_in_a_result_or_one_line(tmp_path_factory, text, data):
    start = data.draw(st.integers(0, len(text)))
    text = text[:start] + data.draw(st.text('\t\n">,#9é', max_size=3)) + text[start + data.draw(st.integers(0, 60)) :]
    path = written(tmp_path_factory.getbasetemp() / "damaged", text)
    for read in (read_motifs, read_features, lambda path: read_seeds(path, "hsa")):
        try:
            assert read(path)
        except InputError as error:
            assert "\n" not in str(error)


STRATUM = st.integers(1, 4).flatmap(lambda size: st.tuples(st.just(size), st.integers(0, size), st.integers(0, size)))


@given(st.lists(STRATUM, min_size=1, max_size=4))
def test_the_tail_is_that_of_all_relabellings(strata):
    draws = [
        [sum(item < marked for item in chosen) for chosen in itertools.combinations(range(size), drawn)]
        for size, drawn, marked in strata
    ]
    totals = np.array([sum(counts) for counts in itertools.product(*draws)])
    for observed in np.unique(totals):
        assert stratified_tail(observed, *np.array(strata).T) == pytest.approx((totals >= observed).mean())


def test_longer_and_richer_called_segments_show_only_the_planted_seed(tmp_path):
    simulation = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "motifs.py"))
    rng, fasta = np.random.default_rng(0), tmp_path / "genome.fa"
    table = simulation["simulate"](rng, fasta, 1500, 0.2, 1.5, planted=0.3)
    _, tests = search(table, Searches(simulation["seeds"](rng, 300), {}), Genome(fasta))
    assert tests["name"][0] == simulation["PLANTED"] and tests["q_value"][0] < 1e-4
    assert (tests["p_value"] <= 0.05).mean() < 0.07 and (tests["q_value"] <= 0.05).sum() <= 2


def test_the_command_reads_a_results_folder(tmp_path):
    sheet = written(tmp_path / "samples.csv", "sample,condition\na,control\nb,control\nc,treated\nd,treated\n")
    counts = written(tmp_path / "counts.csv", "id,a,b,c,d\nsite,1,2,3,4\n")
    plan_run(sheet, tmp_path / "plan.json", PlanSettings(counts=counts))
    write_table(switches("shortened", "none"), tmp_path / "treated_vs_control" / "switches.tsv")
    arguments = ["motifs", "--results", str(tmp_path), "--mirnas", str(written(tmp_path / "mature", MATURE))]
    assert main(arguments) == 2
    assert main([*arguments, "--fasta", str(genome(tmp_path).path)]) == 0
    assert read_table(tmp_path / "treated_vs_control" / "motifs.tsv")["start"].tolist() == [31, 71, 24, 64]
    assert read_table(tmp_path / "treated_vs_control" / "motif_enrichment.tsv")["q_value"].tolist() == [1]
