#!/usr/bin/env bash
# Run while the image is built: trims the environment, and fills the caches by running every kind of analysis.
set -euo pipefail

here=$(dirname "$(realpath "$0")")
packages=$(python -c 'import site; print(site.getsitepackages()[0])')
rm -rf "$packages"/{numba,pandas,matplotlib,pyarrow}/tests "$packages"/scipy/*/tests "$packages"/pyarrow/include

# Python keeps the bytecode of just the modules that these runs import, and checks it against its source's time.
# Image layers round times to the second.
find /opt/utrswitch -name '*.py' -exec touch --date=@1700000000 {} +
export MPLCONFIGDIR=/opt/utrswitch/cache/matplotlib
cd "$(mktemp -d)"

# analyse NAME 'SIMULATION OPTIONS' RUN OPTIONS...
analyse() {
    local data=$1 simulation=$2
    shift 2
    [ -d "$data" ] || utrswitch simulate --quiet --outdir "$data" --genes 150 --switching 0.3 $simulation
    utrswitch run --quiet --input "$data/samples.csv" --annotation "$data/genes.gtf" --outdir "$(mktemp -d)" "$@"
}
references() {
    echo --fasta "$1/genome.fa" --polya-sites "$1/atlas.bed" --gene-sets "$1/sets.gmt"
}

printf 'name\tmotif\nelement\tTGTAHATA\n' > motifs.tsv
analyse reads '--last-exons 0.1 --intronic-sites 0.1 --utr-introns 0.1' $(references reads) \
    --phenotypes --motifs motifs.tsv --features reads/atlas.bed
analyse reads '' --skip-report --method published
analyse single '--single-end --library-type unstranded --conditions 3' --skip-report
analyse single '' --skip-report --all-levels
analyse cohort '--format coverage --replicates 7 --donor-effect 0.5' --skip-report --blocking donor
analyse bigwig '--format bigwig' --skip-report
analyse bedgraph '--format bedgraph' --skip-report
analyse reverse '--protocol 3prime_reverse' --assay 3prime $(references reverse)
analyse reverse '' --skip-report --assay 3prime --method published
analyse forward '--protocol 3prime_forward' --skip-report --assay 3prime --fasta forward/genome.fa
analyse counts '--format counts --donor-effect 0.5' --skip-report --counts counts/counts.tsv --blocking donor
analyse counts '' --skip-report --counts counts/counts.tsv --method published
analyse droplets '--protocol droplets --cells 150' --cells droplets/cells.csv --fasta droplets/genome.fa

chmod -R a+rX /opt/utrswitch
cp "$here/seed_fonts.py" "$packages/"
echo 'import seed_fonts' > "$packages/seed_fonts.pth"
