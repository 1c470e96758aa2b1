import pytest

import utrswitch
from utrswitch.commands.main import main


@pytest.fixture(scope="session")
def experiment(tmp_path_factory):
    """A folder with samples.csv, genes.gtf and four small BAMs. Tests must not change it."""
    folder = tmp_path_factory.mktemp("experiment")
    utrswitch.simulate_data(folder, genes=25, replicates=[2], switching=0.4, min_change=0.4, depth=1500)
    return folder


@pytest.fixture
def command(capsys):
    """Run the command in this process, and return its exit code and what it wrote to stderr."""

    def call(*arguments):
        code = main(list(map(str, arguments)))
        return code, capsys.readouterr().err

    return call
