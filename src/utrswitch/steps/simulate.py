"""Make a data set in which the switches are known."""

import functools
import logging
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from utrswitch import __version__
from utrswitch.errors import InputError
from utrswitch.files.result_tables import write_table
from utrswitch.files.writing import read_json, write_json, write_lines
from utrswitch.settings.simulation import SimulationSettings
from utrswitch.simulate import droplets, references, tracks, truth
from utrswitch.simulate.bam import write_bam
from utrswitch.simulate.chromosomes import Chromosome, make_chromosomes
from utrswitch.simulate.ends import write_ends
from utrswitch.simulate.gene import SimulatedGene
from utrswitch.simulate.genotypes import draw_variants
from utrswitch.simulate.landscape import Landscape, make_landscape
from utrswitch.simulate.layout import annotated_genes, made_up_genes
from utrswitch.simulate.reads import is_paired, simulate_reads
from utrswitch.simulate.samples import SimulatedSample, make_samples
from utrswitch.simulate.sequence import chromosome_sequence
from utrswitch.simulate.transcriptome import build_transcriptome

log = logging.getLogger(__name__)

RECORD = "simulation.json"
FORMAT_VERSION = 1
SUFFIXES = {"bam": ".bam", "coverage": ".parquet", "bedgraph": ".bedgraph", "bigwig": ".bw"}


def simulate(outdir: Path, settings: SimulationSettings) -> None:
    """Write the samples, samples.csv, the reference files and the truth. The sheet comes last."""
    genes = build_transcriptome(_bare_genes(settings), settings)
    chromosomes, landscape = make_chromosomes(genes, settings), make_landscape(settings)
    samples = make_samples(settings)
    table = truth.truth_table(genes, settings)
    if settings.genotypes:
        genotypes = draw_variants(settings.genotypes, genes, len(samples), settings.seed)
        samples = [
            replace(sample, name=name, condition="cohort", alleles=genotypes.doses(number))
            for number, (sample, name) in enumerate(zip(samples, genotypes.people, strict=True))
        ]
        table["variant"] = table["gene_id"].map({gene: usage.name for gene, (usage, _) in genotypes.variants.items()})
    files = _files(samples, settings)
    _make_room(outdir, files)
    write_json(outdir / RECORD, _record(settings) | {"files": files}, FORMAT_VERSION)
    write_table(table, outdir / "truth.tsv")
    write_table(truth.site_table(genes), outdir / "true_sites.tsv")
    _write_references(outdir, chromosomes, landscape, settings)
    if settings.format == "counts":
        write_table(truth.count_table(chromosomes, samples, settings), outdir / "counts.tsv")
    elif settings.protocol == "droplets":
        paths = [outdir / _file_of(sample, settings) for sample in samples]
        droplets.write_droplets(outdir, paths, chromosomes, landscape, samples, settings)
    else:
        with ThreadPoolExecutor(settings.workers) as pool:
            list(pool.map(functools.partial(_write_sample, outdir, chromosomes, landscape, settings), samples))
    write_lines(_sheet_lines(samples, settings), outdir / "samples.csv")
    switching = sum(gene.site is not None for gene in genes)
    log.info(
        "Simulated %d samples of %d genes, of which %d switch, in %s.", len(samples), len(genes), switching, outdir
    )


def _files(samples: list[SimulatedSample], settings: SimulationSettings) -> list[str]:
    names = ["samples.csv", "truth.tsv", "true_sites.tsv", "genes.gtf", "atlas.bed", "sets.gmt"]
    names += [] if settings.skip_genome else ["genome.fa", "genome.fa.fai"]
    names += droplets.FILES if settings.protocol == "droplets" else []
    if settings.format == "counts":
        return [*names, "counts.tsv"]
    suffixes = ("", ".bai") if settings.format == "bam" else ("",)
    return names + [_file_of(sample, settings) + suffix for sample in samples for suffix in suffixes]


def _make_room(outdir: Path, files: list[str]) -> None:
    """Remove an earlier simulation. People give their real files the same names, so others in the way are refused."""
    present = {path.relative_to(outdir).as_posix() for pattern in ("*", "samples/*") for path in outdir.glob(pattern)}
    earlier = read_json(outdir / RECORD, FORMAT_VERSION).get("files", []) if RECORD in present else []
    for name in present.intersection(files).difference(earlier):
        raise InputError(f"{outdir / name}: simulating here would overwrite this. Give another --outdir.")
    for name in present.intersection(earlier):
        (outdir / name).unlink()


def _record(settings: SimulationSettings) -> dict[str, object]:
    values = {name: str(value) if isinstance(value, Path) else value for name, value in vars(settings).items()}
    return {"version": __version__, "settings": values | {"threads": None}}


def _bare_genes(settings: SimulationSettings) -> list[SimulatedGene]:
    if settings.gene_models is None:
        return made_up_genes(settings)
    from utrswitch.reference.regions_file import read_regions
    from utrswitch.steps.regions import make_regions

    with tempfile.TemporaryDirectory() as scratch:
        make_regions(settings.gene_models, Path(scratch, "regions.tsv"))
        genes = annotated_genes(read_regions(Path(scratch, "regions.tsv")), settings)
    if not genes:
        raise InputError(f"{settings.gene_models}: no gene in it can be simulated. Give a fuller annotation.")
    return genes


def _write_references(
    outdir: Path, chromosomes: list[Chromosome], landscape: Landscape, settings: SimulationSettings
) -> None:
    genes = [gene for chromosome in chromosomes for gene in chromosome.genes]
    shortened = [gene for gene in genes if truth.direction(gene) == "shortened"]
    write_lines(references.gtf_lines(genes), outdir / "genes.gtf")
    write_lines(references.atlas_lines(genes, settings.seed), outdir / "atlas.bed")
    write_lines(references.gene_set_lines(genes, shortened, settings.seed), outdir / "sets.gmt")
    if not settings.skip_genome:
        sequences = ((each.name, chromosome_sequence(each, landscape, settings.seed)) for each in chromosomes)
        references.write_genome(outdir / "genome.fa", sequences)


def _write_sample(
    outdir: Path,
    chromosomes: list[Chromosome],
    landscape: Landscape,
    settings: SimulationSettings,
    sample: SimulatedSample,
) -> None:
    path = outdir / _file_of(sample, settings)
    reads = (simulate_reads(chromosome, landscape, sample, settings) for chromosome in chromosomes)
    if settings.format == "bam":
        sequences = (chromosome_sequence(chromosome, landscape, settings.seed) for chromosome in chromosomes)
        contents = ((own, sequence, None) for own, sequence in zip(reads, sequences, strict=True))
        write_bam(path, chromosomes, contents, settings.read_length, settings.seed)
    elif settings.format == "coverage":
        write_ends(path, chromosomes, reads, is_paired(settings), settings.read_length)
    else:
        write_track = tracks.write_bigwig if settings.format == "bigwig" else tracks.write_bedgraph
        write_track(path, chromosomes, reads, sample.track_scale)


def _file_of(sample: SimulatedSample, settings: SimulationSettings) -> str:
    return f"samples/{sample.name}{SUFFIXES[settings.format]}"


def _sheet_lines(samples: list[SimulatedSample], settings: SimulationSettings) -> Iterator[str]:
    columns = {"sample": [each.name for each in samples], "condition": [each.condition for each in samples]}
    if settings.format != "counts":
        columns["bam" if settings.format == "bam" else "coverage"] = [_file_of(each, settings) for each in samples]
    if settings.donor_effect:
        columns["donor"] = [f"donor{each.donor}" for each in samples]
    if settings.hidden_batch:
        columns["batch"] = ["b" if each.in_batch else "a" for each in samples]
    if settings.conditions > 2:
        columns["dose"] = [f"{each.dose:g}" for each in samples]
    return map(",".join, [list(columns), *zip(*columns.values(), strict=True)])
