import pytest

from utrswitch.errors import InputError
from utrswitch.simulate.score import judge_calls


def decay_target(call):
    """An isoform that leaves the last exon at the gene's site, for an exon further on."""
    site, sign = int(call.true_site), 1 if call.strand == "+" else -1
    ids = f'gene_id "{call.gene_id}"; transcript_id "{call.gene_id}.nmd"; transcript_type "nonsense_mediated_decay";'
    end = call.end if call.strand == "+" else call.start
    for exon in (site - 50 * sign, site), (end + 100 * sign, end + 150 * sign):
        yield f"{call.chrom}\tx\texon\t{min(exon)}\t{max(exon)}\t.\t{call.strand}\t.\t{ids}\n"


def test_a_step_at_the_splice_site_of_an_ignored_isoform_is_not_called(experiment):
    data = experiment(genes=400, switching=0.4, seed=5)
    calls = judge_calls(data.analyse().switches(), data.truth).query("verdict == 'true'")
    spliced, others = calls[::2], calls[1::2]
    with (data.folder / "genes.gtf").open("a") as gtf:
        gtf.writelines(line for call in spliced.itertuples() for line in decay_target(call))
    switches = data.analyse().switches().set_index("region_id")
    withdrawn = switches.loc[spliced["region_id"]].query("status == 'at_splice_site' and call == 'none'")
    assert len(withdrawn) > 0.75 * len(spliced) > 10
    assert set(withdrawn["strand"]) == {"+", "-"}
    assert (switches.loc[others["region_id"], "call"] != "none").mean() > 0.85


def test_splicing_that_the_annotation_lacks_is_no_tandem_switch(experiment):
    data = experiment(genes=300, spliced_utrs=0.5, switching=0.5, min_change=0.3, depth=1500, seed=6)
    switches = data.analyse(events="tandem").switches()
    calls = judge_calls(switches, data.truth)
    assert (calls["kind"] == "spliced_utr").sum() <= 2
    assert (calls["verdict"] == "true").sum() > 40
    withdrawn = switches.query("status == 'at_splice_site'")["gene_id"]
    assert len(withdrawn) > 30
    assert withdrawn.isin(data.truth.query("kind == 'spliced_utr'")["gene_id"]).all()


def test_whole_genes_given_as_utrs_are_refused(experiment):
    data = experiment(genes=40, seed=7)
    rows = (line.split("\t") for line in (data.folder / "genes.gtf").read_text().splitlines())
    lines = [f"{row[0]}\t{row[3]}\t{row[4]}\tg{row[3]}\t0\t{row[6]}\n" for row in rows if row[2] == "gene"]
    short = [line for line in lines if int(line.split()[2]) - int(line.split()[1]) < 9000]
    (data.folder / "genes.bed").write_text("".join(short))
    with pytest.raises(InputError, match="whole genes, not 3'UTRs: reads are spliced"):
        data.analyse(annotation=data.folder / "genes.bed")
