"""A run's libraries: where the per-sample files meet the annotation and the design."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from utrswitch.coverage.checks.compatibility import check_assembly, check_library_types
from utrswitch.coverage.checks.strandedness import assay_warnings, settle_strandedness
from utrswitch.coverage.checks.survey import GeneBlocks, LibrarySurvey, survey
from utrswitch.coverage.library import Contig, Library
from utrswitch.coverage.sample_file import Header, read_header
from utrswitch.design.plan import Plan, Sample
from utrswitch.errors import InputError, listed
from utrswitch.files.notes import Notes
from utrswitch.files.writing import read_json, write_json
from utrswitch.reference.contigs import match_contigs, require_contigs
from utrswitch.reference.region import Region
from utrswitch.settings.coverage import READING_OPTIONS, LibrarySettings

FORMAT_VERSION = 1


def load_libraries(
    plan: Plan, regions: Sequence[Region], coverage: Path, libraries: Path | None, settings: LibrarySettings
) -> tuple[list[Library], Notes]:
    """The plan's samples, in its order. Without a `libraries` file they are inspected now, which gives the notes."""
    paths = [coverage / f"{sample.file_name}.parquet" for sample in plan.samples]
    names = _ContigNames(regions, settings.chrom_aliases)
    headers, contigs = [], []
    for sample, path in zip(plan.samples, paths, strict=True):
        header = read_header(path)
        if header.is_track and plan.assay == "3prime":
            raise InputError(f"{sample.name!r} is a coverage track, but --assay 3prime needs alignments: give its BAM.")
        contigs.append(names.of(sample, header))
        headers.append(replace(header, contigs={}))  # a cohort's copies of a long list would fill the memory

    def assemble(found: Sequence[dict[str, Any]]) -> list[Library]:
        return list(map(_library, plan.samples, paths, contigs, headers, found))

    if libraries is not None:
        return assemble(_read_found(libraries, plan)), Notes()

    genes = GeneBlocks(regions)
    with ThreadPoolExecutor(min(settings.workers, 8)) as pool:
        surveys = list(pool.map(survey, paths, contigs, [genes] * len(paths), [item.read_area for item in headers]))
    strandedness, warnings = settle_strandedness(plan, headers, surveys)
    loaded = assemble(list(map(_qc, headers, surveys, strandedness)))
    if not settings.skip_assembly_check:
        check_assembly(loaded, regions, surveys)
    warnings += check_library_types(plan, loaded) + assay_warnings(plan, headers, surveys)
    warnings += _reading_warnings(plan, headers) + _copy_warnings(plan, headers)
    return loaded, Notes(warnings, {"strandedness": {library.name: library.strandedness for library in loaded}})


class _ContigNames:
    """Gives each chromosome one name in all libraries: the annotation's, or else that of the first library with it."""

    def __init__(self, regions: Sequence[Region], aliases: Path | None) -> None:
        self._annotated = list(dict.fromkeys(region.chrom for region in regions))
        self._known = list(self._annotated)
        self._aliases = aliases
        self._tables: dict[tuple[tuple[str, int | None], ...], dict[str, Contig]] = {}

    def of(self, sample: Sample, header: Header) -> dict[str, Contig]:
        """Libraries with the same contigs share one table."""
        own = tuple(header.contigs.items())
        if own not in self._tables:
            wanted_by = "the annotation" if self._annotated else "the other samples"
            require_contigs(
                self._annotated or self._known, header.contigs, self._aliases, f"Sample {sample.name!r}", wanted_by
            )
            matched = match_contigs(self._known, header.contigs, self._aliases)
            places = {name: Contig(number, length) for number, (name, length) in enumerate(own)}
            taken = set(matched.values())
            others = {name: name for name in places if name not in taken}
            self._known += others
            self._tables[own] = {chrom: places[name] for chrom, name in (others | matched).items()}
        return self._tables[own]


def _library(sample: Sample, path: Path, contigs: dict[str, Contig], header: Header, qc: dict[str, Any]) -> Library:
    return Library(
        name=sample.name,
        path=path,
        contigs=contigs,
        strandedness=qc["strandedness"],
        paired=header.paired,
        read_length=header.read_length,
        fragment_length=header.fragment_length,
        umis=header.umis,
        read_area=header.read_area,
        qc=qc,
        has_junctions=header.junctions,
        has_cells=header.cells,
    )


def _qc(header: Header, found: LibrarySurvey, strandedness: str) -> dict[str, Any]:
    share = found.sense_share if found.strand_votes else found.tail_sense_share
    return {
        "layout": "track" if header.is_track else "paired" if header.paired else "single",
        "strandedness": strandedness,
        "sense_share": None if share is None else round(share, 4),
        "read_length": header.read_length,
        "fragment_length": header.fragment_length,
        **header.qc,
    }


def _reading_warnings(plan: Plan, headers: Sequence[Header]) -> list[str]:
    """Per-sample files from earlier runs may have been made with other options."""
    warnings = []
    for option in READING_OPTIONS:
        used = [header.source.get("options", {}).get(option) for header in headers]
        if True in used and False in used:
            names = [sample.name for sample, value in zip(plan.samples, used, strict=True) if value]
            warnings.append(
                f"Only {listed(names)} had --{option.replace('_', '-')} when the alignments were read, "
                "which can pass for a difference between samples. Read all samples with the same options."
            )
    return warnings


def _copy_warnings(plan: Plan, headers: Sequence[Header]) -> list[str]:
    """For a plan that was made without seeing the files."""
    owners: dict[tuple[int, str], str] = {}
    warnings: list[str] = []
    for sample, header in zip(plan.samples, headers, strict=True):
        for file in header.source.get("files", ()):
            other = owners.setdefault((file["bytes"], file["ends"]), sample.name)
            told = any("identical" in text and repr(sample.name) in text for text in [*plan.warnings, *warnings])
            if other != sample.name and not told:
                warnings.append(f"Samples {other!r} and {sample.name!r} seem to be made from identical files.")
    return warnings


def write_found(libraries: Sequence[Library], path: Path) -> None:
    write_json(path, {"libraries": {library.name: library.qc for library in libraries}}, FORMAT_VERSION)


def _read_found(path: Path, plan: Plan) -> list[dict[str, Any]]:
    found = read_json(path, FORMAT_VERSION).get("libraries", {})
    if missing := [sample.name for sample in plan.samples if sample.name not in found]:
        raise InputError(f"{path}: nothing is here on {listed(missing)}. Run `utrswitch libraries` with this plan.")
    return [found[sample.name] for sample in plan.samples]
