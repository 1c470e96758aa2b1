#!/usr/bin/env bash
# Simulates the tools' test data into test-data/, with the utrswitch on the PATH.
# It is made afresh, not stored, as the step tools' inputs must be in the formats of this version.
set -euo pipefail
cd "$(dirname "$0")"
rm -rf test-data
mkdir test-data
cd test-data

pack() { python3 -m zipfile -c "$1.zip" results; }
step() { utrswitch "$@" --quiet --outdir results; }
analysis=(--plan results/plan.json --regions results/regions.tsv --coverage results/coverage)

# prepare FOLDER PROTOCOL ASSAY: three pairs of samples in 60 genes with large switches, taken as far as the plan.
prepare() {
    utrswitch simulate --quiet --outdir "$1" --protocol "$2" --genes 60 --depth 500 --expression-spread 0.3 \
        --switching 0.25 --min-change 0.4 --variation 0.15 --donor-effect 0.2
    cd "$1"
    step regions --annotation genes.gtf --output results/regions.tsv
    pack regions
    utrswitch plan --quiet --input samples.csv --assay "$3" --output results/plan.json
    for bam in samples/*.bam; do
        utrswitch coverage --quiet --bam "$bam" --output "results/coverage/$(basename "$bam" .bam).parquet"
    done
    cp results/coverage/*.parquet .
    ln samples/*.bam .
    step libraries "${analysis[@]}"
    pack plan
}

(
    prepare rnaseq rnaseq rnaseq
    step changepoint "${analysis[@]}" --libraries results/libraries.json
    pack changepoint
    step mdfdr --tests results/treated_vs_control/tests.parquet
    pack mdfdr
)
(
    prepare ends 3prime_reverse 3prime
    step sites "${analysis[@]}" --libraries results/libraries.json --fasta genome.fa
    pack sites
    cp results/sites.tsv .
)
utrswitch simulate --quiet --outdir cells --protocol droplets --cells 120 --cell-types 2 --genes 40 --depth 1500 --switching 0.4 --replicates 2
ln cells/samples/*.bam cells
utrswitch simulate --quiet --outdir quant --format counts --genes 60 --switching 0.4
PYTHONPATH=${PYTHONPATH:+$PYTHONPATH:}../../tests python3 - <<'END'
from pathlib import Path
import pandas as pd
from other_inputs import write_stranded_tracks, write_transcript_counts
write_transcript_counts(Path("quant")).to_csv("quant/sheet.csv", index=False)
write_stranded_tracks(Path("rnaseq")).to_csv("rnaseq/tracks.csv", index=False)
pd.read_csv("quant/samples.csv").to_excel("quant/samples.xlsx", index=False)
counts = pd.read_csv("quant/counts.tsv", sep="\t")
counts.drop(columns=["gene_id", "gene_name"], errors="ignore").to_excel("quant/no_genes.xlsx", index=False)
END
rm -r ./*/results

printf '>Pumilio\nUGUAHAUA\n' > motifs.fa
printf 'id,variable,reference,target,blocking\ndrug,condition,control,treated,donor\n' > contrasts.csv
tail -n +2 rnaseq/truth.tsv | cut -f 2 > tested.txt
grep shortened rnaseq/truth.tsv | cut -f 2 > hits.txt
