import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def planemo():
    """The folder of programs in planemo's own environment."""
    folder = ROOT / ".tools/planemo/bin"
    if not (folder / "planemo").exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("planemo is not here: run `make lint-galaxy`")
    return folder
