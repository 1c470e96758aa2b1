"""Counts that are no table of sites yet: by transcript, in a BED for each sample, or with no gene."""

import numpy as np
import pandas as pd
import pytest
from reference import gene_models as models
from reference.gene_models import transcript

from utrswitch import InputError
from utrswitch.files.notes import read_notes
from utrswitch.reference.site_places import places_in
from utrswitch.settings.design import PlanSettings
from utrswitch.settings.gather import GatherSettings
from utrswitch.sites.count_table import read_counts
from utrswitch.sites.transcript_decay import even_decay
from utrswitch.sites.transcript_ends import EndModel
from utrswitch.steps.gather import gather_counts
from utrswitch.steps.plan import plan_run
from utrswitch.steps.regions import make_regions

FIRST, MIDDLE = (100, 600), (1000, 2000)
ISOFORMS = [
    transcript("a", FIRST, MIDDLE, (3000, 3500), name="ENST01.1"),
    transcript("a", FIRST, MIDDLE, (3000, 5000), name="ENST02.1"),
    transcript("a", FIRST, (3000, 4995), name="ENST03.1"),  # skips an exon, and keeps the end
    transcript("b", (8000, 9000), (9500, 9800), name="ENST04.1", strand="-"),
]
LENGTHS = np.array([2000, 3500, 2495, 1300]) - 200
MOLECULES = {"x": [3, 1, 0, 1], "y": [3, 0, 1, 2], "z": [1, 2, 1, 3]}
FORMATS = {
    "salmon": ("Name\tLength\tEffectiveLength\tTPM\tNumReads", "{name}\t9\t{length:.3f}\t1.5\t{reads:.3f}"),
    "kallisto": ("target_id\tlength\teff_length\test_counts\ttpm", "{name}|ENSG1|x|\t9\t{length}\t{reads}\t1"),
    "rsem": (
        "transcript_id\tgene_id\tlength\teffective_length\texpected_count\tTPM\tFPKM\tIsoPct",
        "{name}0\tg\t9\t{length}\t{reads}\t1\t1\t1",  # of another version
    ),
    "oarfish": ("tname\tlen\tnum_reads", "{name}\t{length}\t{molecules}"),
}


@pytest.fixture
def gather(tmp_path):
    def gather(content, genes=ISOFORMS, **options):
        """`content` is a table, or each sample's file."""
        own, samples = isinstance(content, dict), list(MOLECULES)
        for name, text in content.items() if own else [("counts", content)]:
            (tmp_path / name).write_text(text)
        counts = None if own else tmp_path / "counts"
        (tmp_path / "sheet").write_text("sample,condition,quant\n" + "".join(f"{s},c,{s}\n" for s in samples))
        (tmp_path / "genes").write_text(models.as_gtf(genes))
        plan_run(tmp_path / "sheet", tmp_path / "plan", PlanSettings(counts=counts))
        make_regions(tmp_path / "genes", tmp_path / "regions")
        files = {"counts": counts, "regions": tmp_path / "regions", "annotation": tmp_path / "genes"}
        return read_counts(gather_counts(tmp_path / "plan", tmp_path, GatherSettings(**options), **files), samples)

    return gather


def distal_usage(table):
    assert table.features[["gene_id", "position"]].to_numpy().tolist() == [["a", 3499], ["a", 4999], ["b", 8000]]
    return table.counts[1] / table.counts[:2].sum(axis=0)


@pytest.mark.parametrize("program", FORMATS)
def test_usage_allows_for_length_and_ignores_splicing(gather, program):
    header, row = FORMATS[program]
    files = {
        sample: "\n".join(
            [header]
            + [
                row.format(name=one.name, length=length, reads=amount * length, molecules=100 * amount)
                for one, length, amount in zip(ISOFORMS, LENGTHS, amounts, strict=True)
            ]
        )
        for sample, amounts in MOLECULES.items()
    }
    assert distal_usage(gather(files)) == pytest.approx([0.25, 0.25, 0.75], abs=1e-4)


def merged(heading, scale):
    counts = {sample: np.array(amounts) * scale for sample, amounts in MOLECULES.items()}
    return pd.DataFrame({heading: [one.name for one in ISOFORMS], "gene_id": list("aaab"), **counts}).to_csv(
        index=False
    )


@pytest.mark.parametrize(
    ("heading", "scale", "asked"), [("tx", LENGTHS, "auto"), ("TXNAME", 100, "auto"), ("id", LENGTHS, "fragments")]
)
def test_a_merged_table_of_short_or_long_reads(gather, heading, scale, asked):
    table = gather(merged(heading, scale), transcript_counts=asked)
    assert distal_usage(table) == pytest.approx([0.25, 0.25, 0.75], abs=1e-4)


@pytest.mark.parametrize(("power", "counted"), [(1, "fragments"), (0, "molecules")])
def test_the_counts_show_whether_they_grow_with_length(gather, tmp_path, power, counted):
    rng = np.random.default_rng(1)
    lengths = np.exp(rng.normal(7.5, 0.6, 400)).astype(int) + 300
    genes = [transcript(f"g{n}", (30_000 * n, 30_000 * n + size), name=f"t{n}") for n, size in enumerate(lengths)]
    mean = np.exp(rng.normal(5, 1.5, 400)) * (lengths / 2000) ** power
    table = pd.DataFrame({"id": [one.name for one in genes], **{name: rng.poisson(mean) for name in MOLECULES}})
    gather(table.to_csv(index=False), genes)
    notes = read_notes(tmp_path)["gather"]
    assert (notes.facts["counted"], notes.warnings) == (counted, [])


def test_tpm_and_the_wrong_annotation_are_refused(gather):
    with pytest.raises(InputError, match="TPM"):
        gather("tx,x,y,z\nENST01.1,500000,1,2\nENST02.1,500000,999999,999998\n")
    with pytest.raises(InputError, match="not among the annotation's transcripts"):
        gather(merged("tx", 10).replace("ENST", "NM_"))


@pytest.mark.parametrize("extension", [100, 2000])
def test_effective_reads_vary_as_the_estimate_does(extension):
    """Against usage estimated from simulated reads in the common part and in the extension."""
    factor = EndModel(np.arange(2), [((0, 2000),), ((0, 2000 + extension),)], np.array([0.6, 0.4])).reads_per_molecule()
    rng = np.random.default_rng(1)
    usage = (rng.poisson(0.4 * 5 * extension, 20_000) / extension) / (rng.poisson(5 * 2000, 20_000) / 2000)
    assert 0.4 * 0.6 / (5 * factor) == pytest.approx(usage.var(), rel=0.05)


@pytest.mark.parametrize(("decay", "shortening"), [(0.3, 0), (0, 0.2)])
def test_decay_is_evened_out_and_a_true_shortening_is_kept(decay, shortening):
    """Quantified as by hand: the long isoform from the extension's coverage, and the short one from the rest."""
    rng = np.random.default_rng(1)
    body, extension = rng.uniform(0.6, 5, 400), rng.uniform(0.3, 1.5, 400)

    def quantified(long, decay):
        def mean(start, length):
            return np.exp(-decay * (start + length * np.linspace(0, 1, 200)[:, None])).mean(axis=0)

        distal = long * mean(0, extension)
        proximal = (1 - long) * mean(0, body) + long * mean(extension, body) - distal
        return (np.column_stack([proximal.clip(0), distal]) * rng.lognormal(0, 0.2, (400, 1))).ravel()

    molecules = np.column_stack([quantified(0.5, 0), quantified(0.5, 0), quantified(0.5 - shortening, decay)])
    genes = [
        EndModel(np.array([2 * n, 2 * n + 1]), [((0, int(1000 * end)),) for end in ends], np.array([0.5, 0.5]))
        for n, ends in enumerate(zip(body, body + extension, strict=True))
    ]
    evened, added = even_decay(molecules, genes)
    usage = evened[1::2] / (evened[::2] + evened[1::2])
    assert added == pytest.approx([decay, decay, 0], abs=0.04)
    assert np.abs(usage[:, 2] - usage[:, 0] + shortening).max() < 0.05


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Geneid\tChr\tStart\tEnd\tStrand\tLength", "s{n}\tchr1\t{low}\t{high}\t{strand}\t25"),
        ("Geneid\tChr\tStart\tEnd\tStrand", "s{at}\tchr1\t{before}\t{after}\t{strand}"),
        ("chrom\tstrand\tposition", "1\t{strand}\t{at}"),
        ("Chromosome\tPos", "1\t{at}"),
        ("#chrom\tstart\tend\tname\tscore\tstrand", "1\t{zero}\t{at}\t.\t0\t{strand}"),
        ("site", "1:{at}:{strand}"),
        ("", "chr1:{low}-{high}({strand})"),
    ],
)
def test_sites_with_no_gene_are_placed(gather, header, row):
    lines = [f"{header}\tx\ty\tz"]
    for n, (at, strand) in enumerate([(3500, "+"), (5000, "+"), (8001, "-")]):
        low, high = (at - 24, at) if strand == "+" else (at, at + 24)
        cells = row.format(n=n, at=at, zero=at - 1, low=low, high=high, before=at - 9, after=at + 9, strand=strand)
        lines.append(f"{cells}\t{[30, 10, 5][n]}\t10\t{[10, 30, 7][n]}")
    assert distal_usage(gather("\n".join(lines))).tolist() == [0.25, 0.5, 0.75]


@pytest.mark.parametrize("row", ["1\t{0}\t{1}\t.\t{2}\t{3}", "1\t{0}\t{1}\t{2}\t{3}", "1\t{0}\t{1}\tn\t{1}\t{3}\t{2}"])
def test_beds_of_counts_are_joined(gather, row):
    jitter = 0 if row.endswith("{2}") else 3  # counts added to an atlas, or each sample's own sites
    sites = {
        "x": [(3500, 300, "+"), (5000, 100, "+"), (8001, 5, "-")],
        "y": [(3500 + jitter, 10, "+"), (5000 - jitter, 10, "+"), (8001, 0, "-")],
        "z": [(3500, 10, "+"), (5000, 30, "+"), (8001, 5, "-")],
    }
    files = {name: "".join(row.format(at - 1, at, *rest) + "\n" for at, *rest in own) for name, own in sites.items()}
    assert distal_usage(gather(files)).tolist() == [0.25, 0.5, 0.75]


def test_a_table_of_exons_is_no_table_of_sites(gather):
    genes = [transcript(f"g{n}", (n * 9000, n * 9000 + 200), (n * 9000 + 500, n * 9000 + 900)) for n in range(30)]
    rows = [f"{one.gene_id},1,{start + 1},{end},+,1,2,3" for one in genes for start, end in one.exons]
    with pytest.raises(InputError, match="exons and not poly"):
        gather("\n".join(["Geneid,Chr,Start,End,Strand,x,y,z", *rows]), genes)


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("chr1:+:2000", ("chr1", "+", 1999)),
        ("NC_000001.11:2000:-:TE", ("NC_000001.11", "-", 1999)),
        ("Cxcl12:6:1900-2000:-1", ("6", "-", 1899)),
        ("Cxcl12:6:2000:+", ("6", "+", 1999)),
        ("1:4841221:63:+", ("1", "+", 4841220)),
        ("chrUn_1_2000_r", ("chrUn_1", "-", 1999)),
        ("NA;NA;7;chr21;8587069;+;intergenic", ("chr21", "+", 8587068)),
        ("chr2-1001-1100", ("chr2", ".", 1050)),
        *[(name, None) for name in ("ENSG01:002", "G1:2", "peak_1500", "ENST01.1", "1500")],
    ],
)
def test_coordinates_inside_an_id(name, place):
    found = places_in(pd.Series([name]))
    assert (found if found is None else tuple(found.iloc[0])) == place
