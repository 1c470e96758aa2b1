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
