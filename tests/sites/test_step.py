"""The whole step, on reads placed by hand."""

import numpy as np
import pytest

from utrswitch.coverage.sample_file import write_reads
from utrswitch.design.plan import Plan, Sample
from utrswitch.design.plan_file import write_plan
from utrswitch.errors import InputError
from utrswitch.files.result_tables import read_table
from utrswitch.reference.genome import reverse_complement
from utrswitch.settings.sites import SiteSettings
from utrswitch.sites.count_table import read_counts
from utrswitch.steps.regions import make_regions
from utrswitch.steps.sites import call_sites

LENGTH = 20_000
READ = 50
EXONS = ((1001, 1500), (3001, 8000))  # 1-based, like every position in these tests
A_TRACT = (6001, 6018)


class Experiment:
    """One gene. On the minus strand everything is mirrored going in and coming out."""

    def __init__(self, folder, strand, strandedness):
        self.folder, self.strand, self.strandedness, self.samples = folder, strand, strandedness, []
        bases = bytearray(np.random.default_rng(1).choice(list(b"CGT"), LENGTH).astype(np.uint8))
        bases[A_TRACT[0] - 1 : A_TRACT[1]] = b"A" * 18
        bases[7975:7981] = b"AATAAA"
        self.fasta = folder / "genome.fa"
        self.fasta.write_bytes(b">1\n" + (bases if strand == "+" else reverse_complement(bytes(bases))) + b"\n")
        blocks = [sorted(map(self.mirror, exon)) for exon in EXONS]
        lines = [f'chr1\tx\texon\t{a}\t{b}\t.\t{strand}\t.\tgene_id "G"; transcript_id "T";\n' for a, b in blocks]
        (folder / "genes.gtf").write_text("".join(lines))
        make_regions(folder / "genes.gtf", folder / "regions.tsv")

    def mirror(self, position):
        return position if self.strand == "+" else LENGTH + 1 - position

    def add(self, name, condition, plain, tailed=()):
        last = self.mirror(np.array([*plain, *tailed], np.int64))
        start = last - READ if self.strand == "+" else last - 1
        reverse = np.full(len(last), (self.strand == "+") == (self.strandedness == "reverse"))
        tail = np.repeat([0, 1 if self.strand == "+" else -1], [len(plain), len(tailed)])
        file_name = f"s{len(self.samples)}"
        reads = np.zeros(len(last), int), start, start + READ, reverse
        write_reads(
            self.folder / f"{file_name}.parquet", {"chr1": LENGTH}, *reads, paired=False, read_length=READ, tail=tail
        )
        self.samples.append(Sample(name, file_name, (), self.strandedness, condition, {}))

    def call(self, annotated=True, **options):
        write_plan(Plan("3prime", tuple(self.samples), (), 1), self.folder / "plan.json")
        regions = self.folder / "regions.tsv" if annotated else None
        self.notes = call_sites(self.folder / "plan.json", self.folder, regions, self.folder, SiteSettings(**options))
        table = read_table(self.folder / "sites.tsv")
        return table.set_index(self.mirror(table["position"]).rename("along")).sort_index()


@pytest.fixture(params="+-")
def exact(request, tmp_path):
    return Experiment(tmp_path, request.param, "reverse")


@pytest.fixture(params="+-")
def piled(request, tmp_path):
    return Experiment(tmp_path, request.param, "forward")


def pile(site, reads, mean=100, seed=0):
    return list(site - np.random.default_rng([site, seed]).gamma(3, mean / 3, reads).astype(int))


def test_sites_are_placed_counted_and_described(exact):
    exact.add("a", "x", [2200] * 9 + [4000] * 30 + [3980, 4020, 4021] + [8000] * 50 + [15_000] * 7)
    exact.add("b", "x", [2200] * 3 + [4001] * 10 + [5000] * 40 + [15_000], tailed=[8000] * 5)
    sites = exact.call(fasta=exact.fasta)
    assert sites[["kind", "gene_id", "evidence", "signal", "a", "b"]].to_records().tolist() == [
        (2200, "intron", "G", "read_ends", "none", 9, 3),
        (4000, "3utr", "G", "read_ends", "none", 32, 10),
        (8000, "3utr", "G", "tails", "AATAAA", 50, 5),
        (15_000, "intergenic", "NA", "read_ends", "none", 7, 1),
    ]
    assert sorted(exact.mirror(sites.loc[4000, ["cluster_start", "cluster_end"]])) == [3980, 4020]
    assert exact.notes.facts["dropped"]["not_replicated"] == {"sites": 1, "reads": 40}
    table = read_counts(exact.folder / "sites.tsv", ["b", "a"])
    assert table.has_sites
    assert sorted(exact.mirror(table.features["position"] + 1)) == list(sites.index)


@pytest.mark.parametrize("decoy", [A_TRACT[0] - 1, A_TRACT[1]])
def test_priming_is_removed_on_either_side_of_the_tract_or_said_to_remain(exact, decoy):
    exact.add("a", "x", [4000] * 30, tailed=[decoy] * 30)
    assert list(exact.call(fasta=exact.fasta).index) == [4000]
    assert not any("priming" in warning for warning in exact.notes.warnings)
    assert list(exact.call().index) == [4000, decoy]
    assert any("Internal priming could not be removed" in warning for warning in exact.notes.warnings)


def test_a_genome_of_something_else_is_refused(exact):
    exact.add("a", "x", [4000] * 30)
    exact.fasta.write_text(">plasmid\nACGT\n")
    with pytest.raises(InputError, match=r"genome\.fa"):
        exact.call(annotated=False, fasta=exact.fasta)
    assert not (exact.folder / "sites.tsv").exists()


def test_known_sites_take_the_reads_near_them(exact):
    exact.add("a", "x", [3985] * 10 + [4012] * 30 + [5000] * 30)
    atlas = exact.folder / "atlas.bed"
    atlas.write_text("".join(f"1\t{at - 1}\t{at}\ts\t0\t{exact.strand}\n" for at in map(exact.mirror, (4000, 7000))))
    assert exact.call(polya_sites=atlas)["a"].to_dict() == {4000: 40}
    assert exact.call(polya_sites=atlas, keep_novel_sites=True)["known_site"].to_dict() == {4000: "yes", 5000: "no"}


def test_the_published_method_chains_reads(exact):
    exact.add("a", "x", [4000] * 10 + [4018] * 9 + [4036] * 8)
    assert exact.call(method="published")["a"].to_dict() == {4018: 27}
    assert exact.call()["a"].to_dict() == {4000: 19, 4036: 8}


def test_samples_may_be_named_like_columns(exact):
    names = ["position", "Kind", "gene_id", "name", "counts:position"]
    for number, name in enumerate(names):
        exact.add(name, "x", [4000] * (10 + number))
    exact.call()
    table = read_counts(exact.folder / "sites.tsv", names)
    assert table.counts.tolist() == [[10, 11, 12, 13, 14]]
    assert table.features[["gene_id", "position"]].values.tolist() == [["G", exact.mirror(4000) - 1]]


def test_no_site_gives_a_header_and_the_reason(exact):
    exact.add("a", "x", [4000, 5000])
    assert exact.call(fasta=exact.fasta).empty
    assert any("too few reads" in warning for warning in exact.notes.warnings)


def test_piles_give_one_site_each_and_a_primed_pile_none(piled):
    reads = pile(4000, 500) + pile(A_TRACT[1], 400) + pile(8000, 900)
    piled.add("a", "x", reads, tailed=[4000] * 20)
    sites = piled.call(fasta=piled.fasta)
    assert list(sites["evidence"]) == ["tails", "pile_edge"]
    assert np.allclose(sites.index, [4000, 8000], atol=25, rtol=0)
    assert np.allclose(sites["a"], [520, 900], rtol=0.02)


def test_sense_reads_that_end_at_the_site_are_clustered(piled):
    piled.add("a", "x", [4000] * 50 + [4040] * 20 + [8000] * 50)
    assert piled.call()["a"].to_dict() == {4000: 50, 4040: 20, 8000: 50}


def test_a_pile_across_a_junction_is_one_site(piled):
    spliced = [end if end > 3000 else end - 1500 for end in pile(3100, 1000)]
    piled.add("a", "x", spliced + pile(8000, 500), tailed=[3100] * 50 + [8000] * 25)
    sites = piled.call()
    assert list(sites.index) == [3100, 8000]
    assert sites.loc[3100, "a"] == pytest.approx(1050, rel=0.02)


def test_longer_inserts_do_not_pass_for_a_switch(piled):
    for seed, (name, mean) in enumerate({"short": 60, "long": 140}.items()):
        reads = [end for site in (4000, 4130, 8000, 11_000) for end in pile(site, 5000, mean, seed)]
        piled.add(name, name, reads, tailed=[4000, 4130, 8000, 11_000] * 300)
    counts = piled.call().loc[[4000, 4130], ["short", "long"]]
    assert np.allclose(counts / counts.sum(), 0.5, atol=0.025)
