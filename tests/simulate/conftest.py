import pytest

from utrswitch.settings.simulation import SimulationSettings
from utrswitch.steps.simulate import simulate


@pytest.fixture
def simulation(tmp_path_factory):
    def make(**settings):
        folder = tmp_path_factory.mktemp("simulation")
        simulate(folder, SimulationSettings(**{"genes": 12, "replicates": (1,), "threads": 1, **settings}))
        return folder

    return make
