"""A run's libraries: where the per-sample files meet the annotation and the design."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from utrswitch.coverage.checks.assay import settle_assay
from utrswitch.coverage.checks.assembly import check_assembly
from utrswitch.coverage.checks.library_types import allow_for_types, ignored_types, library_types
from utrswitch.coverage.checks.strandedness import settle_strandedness
from utrswitch.coverage.checks.survey import GeneBlocks, LibrarySurvey, survey
from utrswitch.coverage.gene_map import GeneMap
from utrswitch.coverage.library import Contig, Library
from utrswitch.coverage.sample_file import Header, read_header
from utrswitch.design.plan import Plan, Sample
from utrswitch.errors import InputError, UsageError, listed
from utrswitch.files.notes import Notes
from utrswitch.files.writing import read_json, write_json
from utrswitch.reference.contigs import match_contigs, require_contigs
from utrswitch.reference.region import Region
from utrswitch.settings.coverage import READING_OPTIONS, LibrarySettings

FORMAT_VERSION = 1
NOTABLE_SHARE = 0.3


@dataclass(frozen=True)
class LibraryFindings:
    """`libraries.json`. Files of release 0.1.0 have only the first field."""

    libraries: Mapping[str, dict[str, Any]]  # each sample's quality figures
    chromosomes: Mapping[str, str] | None = None  # the annotation's name for each that the samples spell otherwise
    assay: str | None = None
    types: Mapping[str, str] | None = None  # that contrasts allow for


@dataclass(frozen=True)
class Inspection:
    plan: Plan  # as the data settle it
    libraries: list[Library]
    findings: LibraryFindings
    notes: Notes


def load_libraries(
    plan: Plan, regions: Sequence[Region], coverage: Path, libraries: Path | None, settings: LibrarySettings
) -> tuple[list[Library], Notes]:
    """The plan's samples, in its order. Without a `libraries` file they are inspected now, which gives the notes."""
    if libraries is None:
        inspection = inspect(plan, regions, coverage, settings)
        _require_settled(plan, inspection.findings)
        return inspection.libraries, inspection.notes
    findings = _read_findings(libraries, plan)
    _require_settled(plan, findings)
    files = _SampleFiles(plan, regions, coverage, settings.chrom_aliases, findings.chromosomes or {})
    return files.libraries([findings.libraries[sample.name] for sample in plan.samples]), Notes()


def inspect(plan: Plan, regions: Sequence[Region], coverage: Path, settings: LibrarySettings) -> Inspection:
    files = _SampleFiles(plan, regions, coverage, settings.chrom_aliases, {})
    headers, genes = files.headers, GeneBlocks(regions)
    _refuse_copies(plan, headers)
    _refuse_lost_strands(plan, headers)
    with ThreadPoolExecutor(min(settings.workers, 8)) as pool:
        surveys = list(pool.map(survey, files.paths, files.contigs, [genes] * len(headers), headers))
    if not settings.skip_assembly_check:
        check_assembly(files.libraries([{"strandedness": "unstranded"}] * len(headers)), regions, surveys)
    assay, warnings = settle_assay(plan, headers, surveys, settings.force_assay)
    plan = replace(plan, assay=assay)
    strandedness, doubts = settle_strandedness(plan, headers, surveys, settings.force_strandedness)
    loaded = files.libraries(list(map(_qc, headers, surveys, strandedness)))
    types = library_types(loaded, headers)
    plan, mixed = (plan, ignored_types(plan, types)) if settings.ignore_library_types else allow_for_types(plan, types)
    warnings += doubts + mixed + _barcode_warnings(plan, headers)
    options = [header.source.get("options", {}) for header in headers if not header.is_track]
    facts = {
        "assay": plan.assay,
        "assay_found": not plan.assay_given,
        "strandedness": {library.name: library.strandedness for library in loaded},
        "reading_options": {name: any(used.get(name) for used in options) for name in READING_OPTIONS},
    }
    figures = {library.name: library.qc for library in loaded}
    findings = LibraryFindings(figures, files.renamed, plan.assay, None if settings.ignore_library_types else types)
    return Inspection(plan, loaded, findings, Notes(warnings, facts))


def write_findings(findings: LibraryFindings, path: Path) -> None:
    write_json(path, asdict(findings), FORMAT_VERSION)


def _read_findings(path: Path, plan: Plan) -> LibraryFindings:
    content = read_json(path, FORMAT_VERSION)
    findings = LibraryFindings(content.get("libraries", {}), *map(content.get, ("chromosomes", "assay", "types")))
    if missing := [sample.name for sample in plan.samples if sample.name not in findings.libraries]:
        raise InputError(f"{path}: nothing is here on {listed(missing)}. Run `utrswitch libraries` with this plan.")
    return findings


def _require_settled(plan: Plan, findings: LibraryFindings) -> None:
    advice = "Run `utrswitch libraries`, and give the plan.json that it writes."
    if findings.assay not in (None, plan.assay):
        raise UsageError(f"This plan is for --assay {plan.assay}, but the libraries are {findings.assay}. {advice}")
    if findings.types and allow_for_types(plan, findings.types)[0] != plan:
        raise UsageError(f"The libraries are of several types, and this plan does not allow for that. {advice}")


class _SampleFiles:
    def __init__(
        self, plan: Plan, regions: Sequence[Region], coverage: Path, aliases: Path | None, renamed: Mapping[str, str]
    ) -> None:
        self.paths = [coverage / f"{sample.file_name}.parquet" for sample in plan.samples]
        self.headers: list[Header] = []
        self.contigs: list[dict[str, Contig]] = []
        self._samples, self._genes = plan.samples, GeneMap(regions)
        names = _ContigNames(regions, aliases, renamed)
        for sample, path in zip(plan.samples, self.paths, strict=True):
            header = read_header(path)
            self.contigs.append(names.of(sample, header))
            self.headers.append(replace(header, contigs={}))  # a cohort's copies of a long list would fill the memory
        self.renamed = names.renamed

    def libraries(self, figures: Sequence[dict[str, Any]]) -> list[Library]:
        return [
            Library(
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
                form=header.form,
                genes=self._genes,
            )
            for sample, path, contigs, header, qc in zip(
                self._samples, self.paths, self.contigs, self.headers, figures, strict=True
            )
        ]


class _ContigNames:
    """Gives each chromosome one name in all libraries: the annotation's, or else that of the first library with it."""

    def __init__(self, regions: Sequence[Region], aliases: Path | None, renamed: Mapping[str, str]) -> None:
        self.renamed = dict(renamed)
        self._earlier = renamed  # pairs that were made before, perhaps with a table of aliases that is now gone
        self._annotated = list(dict.fromkeys(region.chrom for region in regions))
        self._known = list(self._annotated)
        self._aliases = aliases
        self._tables: dict[tuple[tuple[str, int | None], ...], dict[str, Contig]] = {}

    def of(self, sample: Sample, header: Header) -> dict[str, Contig]:
        """Libraries with the same contigs share one table."""
        own = tuple(header.contigs.items())
        if own not in self._tables:
            places = {
                self._earlier.get(name, name): Contig(number, length) for number, (name, length) in enumerate(own)
            }
            if len(places) < len(own):  # this file has both spellings
                places = {name: Contig(number, length) for number, (name, length) in enumerate(own)}
            wanted_by = "the annotation" if self._annotated else "the other samples"
            require_contigs(self._annotated or self._known, places, self._aliases, f"Sample {sample.name!r}", wanted_by)
            matched = match_contigs(self._known, places, self._aliases)
            self.renamed |= {name: chrom for chrom, name in matched.items() if name != chrom}
            taken = set(matched.values())
            others = {name: name for name in places if name not in taken}
            self._known += others
            self._tables[own] = {chrom: places[name] for chrom, name in (others | matched).items()}
        return self._tables[own]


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


def _refuse_copies(plan: Plan, headers: Sequence[Header]) -> None:
    """A plan may be made without seeing the files. Small tracks of one strand may match by having no reads."""
    owners: dict[object, str] = {}
    for sample, header in zip(plan.samples, headers, strict=True):
        prints = [(file["bytes"], file["ends"]) for file in header.source.get("files", ())]
        for mark in [frozenset(prints)] if header.form.by_strand else prints:
            if (other := owners.setdefault(mark, sample.name)) != sample.name:
                raise InputError(
                    f"Samples {other!r} and {sample.name!r} are made from identical files, so the same reads would "
                    "count twice. Remove one from the sheet, or give the right file."
                )


def _refuse_lost_strands(plan: Plan, headers: Sequence[Header]) -> None:
    shares = {sample.name: header.qc.get("minus_share") for sample, header in zip(plan.samples, headers, strict=True)}
    lost = [name for name, share in shares.items() if share in (0, 1)]
    if lost and any(NOTABLE_SHARE < (share or 0) < 1 - NOTABLE_SHARE for share in shares.values()):
        raise InputError(f"{listed(lost)}: one strand's track is empty, unlike in other samples. Make it again.")


def _barcode_warnings(plan: Plan, headers: Sequence[Header]) -> list[str]:
    no_umis, few_valid = [], []
    for sample, header in zip(plan.samples, headers, strict=True):
        if header.cells and plan.assay == "3prime":
            kept, ignored = header.qc["records_kept"], header.source.get("options", {}).get("ignore_umis")
            no_umis += [sample.name] * (2 * header.qc.get("reads_with_umi", kept) < kept and not ignored)
        if header.qc.get("no_barcode", 0) * (1 - NOTABLE_SHARE) > NOTABLE_SHARE * header.qc.get("records_kept", 0):
            few_valid.append(sample.name)
    warnings = {
        f"The reads of {listed(no_umis)} have cell barcodes, but most have no UMI that utrswitch knows, so PCR copies "
        "are counted as molecules. What to do: copy the UMI into the UB tag of the alignments.": no_umis,
        f"Over {NOTABLE_SHARE:.0%} of the reads of {listed(few_valid)} have no valid cell barcode, and were left out. "
        "What to do: check that they were aligned with the barcode list of their chemistry.": few_valid,
    }
    return [warning for warning, names in warnings.items() if names]
