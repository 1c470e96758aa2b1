"""Turns simulated experiments into the inputs that the simulator does not write, for Nextflow's and Galaxy's tests."""

from collections import defaultdict

import numpy as np
import pandas as pd
import pysam


def write_transcript_counts(data):
    """From counts.tsv: a folder for each sample as Salmon writes it, transcripts.gtf, and the sheet's rows."""
    sites, sheet = pd.read_csv(data / "counts.tsv", sep="\t"), pd.read_csv(data / "samples.csv")
    ends, plus = sites.groupby("gene_id")["position"], sites["strand"] == "+"
    start = np.where(plus, ends.transform("min") - 900, sites["position"])
    end = np.where(plus, sites["position"], ends.transform("max") + 900)
    names, length = [f"T{number}" for number in sites.index], end - start + 1
    (data / "transcripts.gtf").write_text(
        "".join(
            f"{site.chrom}\tx\texon\t{low}\t{high}\t.\t{site.strand}\t.\t"
            f'gene_id "{site.gene_id}"; transcript_id "{name}";\n'
            for site, low, high, name in zip(sites.itertuples(), start, end, names, strict=True)
        )
    )
    for sample in sheet["sample"]:
        (data / sample).mkdir()
        columns = {"Name": names, "Length": length, "EffectiveLength": length - 200}
        rate = sites[sample] / (length - 200)
        table = pd.DataFrame(columns | {"TPM": 1e6 * rate / rate.sum(), "NumReads": sites[sample]})
        table.to_csv(data / sample / "quant.sf", sep="\t", index=False)
    return sheet[["sample", "condition"]].assign(quant=sheet["sample"])


def write_stranded_tracks(data):
    """From paired dUTP reads: a bedGraph for each strand of each sample, and the sheet's rows."""
    sheet = pd.read_csv(data / "samples.csv")
    for sample, bam in zip(sheet["sample"], sheet["bam"], strict=True):
        blocks = {"plus": defaultdict(list), "minus": defaultdict(list)}
        with pysam.AlignmentFile(data / bam) as reads:
            for read in reads:
                blocks["plus" if read.is_reverse == read.is_read1 else "minus"][read.reference_name] += (
                    read.get_blocks()
                )
        for strand, by_chrom in blocks.items():
            runs = pd.concat(_runs(chrom, np.array(pairs)) for chrom, pairs in by_chrom.items() if pairs)
            runs.to_csv(data / f"{sample}.{strand}.bedgraph", sep="\t", header=False, index=False)
    tracks = {f"coverage_{strand}": sheet["sample"] + f".{strand}.bedgraph" for strand in ("plus", "minus")}
    return sheet[["sample", "condition"]].assign(**tracks)


def _runs(chrom, blocks):
    edges, edge = np.unique(blocks.ravel(), return_inverse=True)
    depth = np.cumsum(np.bincount(edge, np.tile([1, -1], len(blocks))))[:-1].astype(int)
    return pd.DataFrame({"chrom": chrom, "start": edges[:-1], "end": edges[1:], "depth": depth})[depth > 0]
