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
rm -r ./*/results

printf '>Pumilio\nUGUAHAUA\n' > motifs.fa
printf 'id,variable,reference,target,blocking\ndrug,condition,control,treated,donor\n' > contrasts.csv
tail -n +2 rnaseq/truth.tsv | cut -f 2 > tested.txt
grep shortened rnaseq/truth.tsv | cut -f 2 > hits.txt
