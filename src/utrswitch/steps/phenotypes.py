"""Usage as phenotypes, with their covariates, for tensorQTL and QTLtools."""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from utrswitch.cohorts.covariates import independent, library_covariates, sheet_covariates
from utrswitch.cohorts.layouts import by_gene, one_word, write_covariates, write_phenotypes
from utrswitch.cohorts.normalise import hidden_factors, imputed, normal_scores
from utrswitch.cohorts.usage import CohortUsage, read_usage
from utrswitch.design.columns import Columns
from utrswitch.design.sheet import Sheet, read_sheet, sheet_of
from utrswitch.errors import InputError, counted, listed
from utrswitch.files.notes import Notes, write_notes
from utrswitch.files.result_tables import write_table
from utrswitch.files.user_tables import table_of
from utrswitch.results.reader import Results
from utrswitch.settings.cohorts import PhenotypeSettings
from utrswitch.settings.design import DesignSettings

FEWEST_SAMPLES = 4
SMALL_COHORT = 50
FAILED_SAMPLE = 0.8  # share of the sites at which it has no usage
MOST_TIED = 0.9  # share of a site's samples that may have one and the same usage

log = logging.getLogger(__name__)


def phenotypes(results: Sequence[Path], outdir: Path, settings: PhenotypeSettings, sheet: Path | None = None) -> Notes:
    """Several results are joined. `sheet` stands in for the runs' own, as when genotype components came later."""
    runs, notes = [Results(folder) for folder in results], Notes()
    usage = _usable(read_usage(runs), settings, notes, results[0])
    kinds = DesignSettings(numeric=settings.numeric, factors=settings.factors)
    columns = Columns(read_sheet(sheet) if sheet else _own_sheet(runs), kinds, notes.warnings)
    people = _people(columns, usage.samples, settings.genotype_id)
    sites = by_gene(usage.sites, settings.genotype_chroms)
    values = usage.values[usage.sites.index.get_indexer(sites.index)]
    scores = normal_scores(values)
    covariates = _covariates(runs, columns, usage.samples, scores[~sites["group"].duplicated()], settings)
    described = sites.assign(missing=np.isnan(values).mean(axis=1), mean_usage=np.nanmean(values, axis=1))
    outdir.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial.", dir=outdir) as scratch:
        folder = Path(scratch)
        write_phenotypes(sites, normal_scores(imputed(scores, covariates.to_numpy().T)), people, folder)
        write_covariates(covariates, people, folder / "covariates.tsv")
        write_table(described.drop(columns=["end", "group"]).reset_index(), folder / "phenotypes.tsv", digits=4)
        for path in sorted(folder.iterdir()):
            path.replace(outdir / path.name)
    if len(people) < SMALL_COHORT:
        notes.warnings.append(
            f"With {len(people)} samples, only the largest QTLs can be mapped. What to do: add people."
        )
    genes = sites["group"].nunique()
    notes.facts |= {"phenotypes": len(sites), "genes": genes, "covariates": list(covariates.columns)}
    write_notes(outdir, "phenotypes", notes)
    log.info("Wrote %s of %s, for %d samples.", counted(len(sites), "phenotype"), counted(genes, "gene"), len(people))
    for warning in notes.warnings:
        log.warning("%s", warning)
    return notes


def _usable(usage: CohortUsage, settings: PhenotypeSettings, notes: Notes, source: Path) -> CohortUsage:
    """Without the samples that failed, and the sites that are doubtful, seldom measured or the same in everyone."""
    likely = (usage.sites["site_probability"] >= settings.min_site_probability).to_numpy()
    gaps = np.isnan(usage.values)
    usual = likely & (gaps.mean(axis=1) <= settings.max_missing)
    failed = gaps[usual].sum(axis=0) > FAILED_SAMPLE * usual.sum()
    samples = np.array(usage.samples, object)
    if failed.any():
        notes.warnings.append(
            f"{listed(samples[failed])} had too few reads at most sites, and so are not in the phenotypes. "
            "What to do: check these libraries."
        )
    if (~failed).sum() < FEWEST_SAMPLES:
        raise InputError(f"{source}: phenotypes need at least {FEWEST_SAMPLES} samples with reads. Add samples.")
    values = usage.values[:, ~failed]
    measured = likely & (np.isnan(values).mean(axis=1) <= settings.max_missing)
    kept = measured & np.array([_varies(row[~np.isnan(row)]) for row in values], bool)
    left_out = {"doubtful": ~likely, "seldom_measured": likely & ~measured, "constant": measured & ~kept}
    notes.facts["sites_left_out"] = {reason: int(chosen.sum()) for reason, chosen in left_out.items()}
    if not kept.any():
        raise InputError(
            f"{source}: no site is likely enough, measured often enough and variable. "
            "Lower --min-site-probability, or raise --max-missing."
        )
    return CohortUsage(usage.sites[kept], samples[~failed].tolist(), values[kept])


def _varies(values: np.ndarray) -> bool:
    return len(values) > 1 and np.unique(values, return_counts=True)[1].max() <= MOST_TIED * len(values)


def _own_sheet(runs: Sequence[Results]) -> Sheet:
    rows = [
        {_main_column(run): sample.condition, **sample.covariates, "sample": sample.name}
        for run in runs
        for sample in run.plan.samples
    ]
    return sheet_of(table_of(pd.DataFrame(rows), runs[0].folder / "plan.json"))


def _main_column(run: Results) -> str:
    others = run.plan.samples[0].covariates
    return next((contrast.variable for contrast in run.plan.contrasts if contrast.variable not in others), "condition")


def _people(columns: Columns, samples: list[str], column: str | None) -> list[str]:
    """Each sample's name among the genotypes."""
    sheet = columns.sheet
    if absent := [sample for sample in samples if sample not in sheet.lines]:
        raise InputError(f"{sheet.path}: it has no row for {listed(absent)}. Add one for each sample of the run.")
    people = sheet.values(columns.find(column, "--genotype-id"), samples) if column else samples
    if repeated := [name for name, count in Counter(people).items() if count > 1]:
        raise InputError(f"--genotype-id: {listed(repeated)} have several samples. Run one sample for each person.")
    if spaced := [name for name in people if name != one_word(name)]:
        raise InputError(f"Mappers cannot read the spaces in {listed(spaced)}. Name a column with --genotype-id.")
    return people


def _covariates(
    runs: Sequence[Results], columns: Columns, samples: list[str], scores: np.ndarray, settings: PhenotypeSettings
) -> pd.DataFrame:
    """Those that were asked for are all kept. The others may use up to a third of the degrees of freedom left."""
    chosen = independent(sheet_covariates(columns, settings.covariates, samples))
    freedom = len(samples) - chosen.shape[1] - 2
    if freedom <= (settings.phenotype_factors or 0):
        raise InputError(f"{len(samples)} samples are too few for these --covariates and factors. Ask for fewer.")
    most = chosen.shape[1] + (freedom - (settings.phenotype_factors or 0)) // 3
    known = independent(pd.concat([chosen, library_covariates(runs, samples)], axis=1)).iloc[:, :most]
    factors = hidden_factors(scores, known.to_numpy().T, settings.phenotype_factors)
    factors = factors[: settings.phenotype_factors or most - known.shape[1]]
    return known.assign(**{f"hidden_factor_{number}": factor for number, factor in enumerate(factors, 1)})
