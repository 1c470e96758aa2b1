import logging

import pandas as pd
import pytest

from utrswitch.results.reader import Results
from utrswitch.settings.run import RunSettings
from utrswitch.settings.simulation import SimulationSettings
from utrswitch.simulate.score import read_truth
from utrswitch.steps.run import run
from utrswitch.steps.simulate import simulate


class Experiment:
    """A simulated folder, which can be analysed in several ways."""

    def __init__(self, folder, **options):
        self.folder, self._runs = folder, 0
        simulate(folder, SimulationSettings(**{"format": "coverage", "skip_genome": True, "threads": 1} | options))
        self.truth = read_truth(folder / "truth.tsv")
        self.sheet = pd.read_csv(folder / "samples.csv")

    def analyse(self, sheet=None, **options):
        self._runs += 1
        path, outdir = self.folder / f"sheet{self._runs}.csv", self.folder / f"results{self._runs}"
        (self.sheet if sheet is None else sheet).to_csv(path, index=False)
        options = {"annotation": self.folder / "genes.gtf", "skip_report": True, "threads": 1} | options
        run(path, outdir, RunSettings(**options))
        return Results(outdir)


@pytest.fixture(scope="session")
def experiment(tmp_path_factory):
    return lambda **options: Experiment(tmp_path_factory.mktemp("experiment"), **options)


@pytest.fixture(autouse=True)
def quiet(caplog):
    caplog.set_level(logging.ERROR, "utrswitch")
