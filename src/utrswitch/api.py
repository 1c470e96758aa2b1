"""The steps for notebooks and scripts: paths may be text, and options are keywords named as on the command line."""

import difflib
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import pandas as pd

from utrswitch.design.plan import Plan
from utrswitch.errors import InputError, UsageError
from utrswitch.files.result_tables import read_table
from utrswitch.files.text import forget_pipes
from utrswitch.files.typed_text import plain_number
from utrswitch.results.reader import Results
from utrswitch.settings.base import Group, as_path
from utrswitch.settings.cohorts import PhenotypeSettings
from utrswitch.settings.coverage import CoverageSettings
from utrswitch.settings.design import PlanSettings
from utrswitch.settings.run import DemoSettings, RunSettings
from utrswitch.settings.simulation import SimulationSettings
from utrswitch.settings.switching import CallSettings

Location = str | os.PathLike[str]
Table: TypeAlias = Location | pd.DataFrame
Settings = TypeVar("Settings", bound=Group)


def run(
    sheet: Table | None = None,
    outdir: Location | None = None,
    *,
    annotation: Table | None = None,
    counts: Table | None = None,
    reference: str | None = None,
    blocking: str | Sequence[str] = (),
    **options: Any,
) -> Results:
    """Run every step. Any option of `utrswitch run` may be given, as in `min_reads=50` or `skip_report=True`."""
    from utrswitch.steps.run import run

    options |= {"annotation": annotation, "counts": counts, "reference": reference, "blocking": blocking}
    if outdir is None:
        raise UsageError("Give outdir, the folder for the results.")
    with _as_files(options | {"sheet": sheet}) as given:
        run(_sheet(given), as_path(outdir), _settings(RunSettings, given))
    return Results(outdir)


def demo(outdir: Location = "demo", **options: Any) -> Results:
    """Simulate a small experiment in outdir/data, and analyse it."""
    from utrswitch.steps.demo import demo

    demo(as_path(outdir), _settings(DemoSettings, options))
    return Results(outdir)


def simulate_data(outdir: Location, **options: Any) -> Path:
    """Make data in which the switches are known, and return the path of its sample sheet."""
    from utrswitch.steps.simulate import simulate

    simulate(as_path(outdir), _settings(SimulationSettings, options))
    return as_path(outdir) / "samples.csv"


def check_design(sheet: Table | None, **options: Any) -> Plan:
    """The samples and contrasts that a run would have. Nothing is written."""
    from utrswitch.steps.plan import make_plan

    start = {"base_dir": "."} if isinstance(sheet, pd.DataFrame) else {}
    with _as_files(start | options | {"sheet": sheet}) as given:
        return make_plan(_sheet(given), _settings(PlanSettings, given))


def make_regions(annotation: Table, output: Location) -> Path:
    """Write the table of an annotation's 3' ends."""
    from utrswitch.steps.regions import make_regions

    with _as_files({"annotation": annotation}) as given:
        make_regions(as_path(given["annotation"]), as_path(output))
    return as_path(output)


def extract_coverage(files: Location | Sequence[Location], output: Location, **options: Any) -> Path:
    """Reduce one sample's alignments or track to the small file that a sheet's `coverage` column may name."""
    from utrswitch.steps.coverage import extract_coverage

    paths = [files] if isinstance(files, str | os.PathLike) else files
    with _as_files(options) as given:
        extract_coverage(list(map(as_path, paths)), as_path(output), _settings(CoverageSettings, given))
    return as_path(output)


def call_switches(results: Results | Location, outdir: Location, **options: Any) -> dict[str, pd.DataFrame]:
    """Call a run's switches again with other thresholds, into `outdir`. Returns each contrast's switches.tsv."""
    from utrswitch.steps.mdfdr import mdfdr

    earlier = results if isinstance(results, Results) else Results(results)
    names = [one.id for one in earlier.plan.contrasts if (earlier.folder / one.id / "tests.parquet").is_file()]
    if not names:
        raise InputError(f"{earlier.folder}: this run tested no contrast for switching, so there is nothing to call.")
    tests = [earlier.folder / name / "tests.parquet" for name in names]
    mdfdr(tests, as_path(outdir), _settings(CallSettings, options))
    return {name: read_table(as_path(outdir) / name / "switches.tsv") for name in names}


def write_phenotypes(
    results: Results | Location | Sequence[Results | Location], outdir: Location, **options: Any
) -> Path:
    """Write the usage of one run, or of several at the same sites, for tensorQTL and QTLtools."""
    from utrswitch.steps.phenotypes import phenotypes

    runs = [results] if isinstance(results, Results | str | os.PathLike) else results
    folders = [run.folder if isinstance(run, Results) else as_path(run) for run in runs]
    with _as_files(options) as given:
        phenotypes(folders, as_path(outdir), _settings(PhenotypeSettings, given))
    return as_path(outdir)


@contextmanager
def _as_files(options: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The options with each DataFrame saved for the while, so that it is read and checked as its file would be."""
    with tempfile.TemporaryDirectory(prefix="utrswitch-") as folder:

        def saved(name: str, value: Any) -> Any:
            if isinstance(value, list | tuple):
                return [saved(f"{name}_{number}", item) for number, item in enumerate(value, 1)]
            if isinstance(value, pd.DataFrame):
                _save(value, Path(folder, f"{name} (a DataFrame)"))
                return Path(folder, f"{name} (a DataFrame)")
            return value

        try:
            yield {name: saved(name, value) for name, value in options.items()}
        except InputError as error:
            error.args = (str(error).replace(folder + os.sep, ""),)
            raise
        finally:
            forget_pipes()


def _save(frame: pd.DataFrame, path: Path) -> None:
    """An index counts as columns, unless it only numbers the rows. So do the names of columns."""
    if frame.columns.nlevels > 1:
        raise UsageError(f"{path.name}: its columns have several levels of names. Give each column one name.")
    numbered = frame.index.names == [None] and frame.index.dtype.kind in "iu"
    repeated = [name for name in frame.index.names if name is not None and name in frame.columns]
    frame.to_csv(
        path,
        sep="\t",
        index=not numbered and not repeated,
        header=list(frame.columns) != list(range(frame.shape[1])),
        float_format=lambda value: plain_number(float(value)),
    )


def _sheet(given: dict[str, Any]) -> Path | None:
    sheet = given.pop("sheet")
    return None if sheet is None else as_path(sheet)


def _settings(group: type[Settings], options: dict[str, Any]) -> Settings:
    names = {name: item.name for item in fields(group) for name in (item.name, *item.metadata["option"].aliases)}
    for name in options.keys() - names.keys():
        hint = "".join(f" Did you mean {close}?" for close in difflib.get_close_matches(name, names, 1))
        raise UsageError(f"There is no option {name}.{hint}")
    return group(**{names[name]: value for name, value in options.items() if value is not None})
