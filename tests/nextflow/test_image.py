import os
import subprocess

import pytest
from nextflow.pipeline import PROFILE

pytestmark = [pytest.mark.nextflow, pytest.mark.skipif(PROFILE != "podman", reason="run it with: make test-podman")]


def test_a_stranger_runs_the_demo_on_a_read_only_root_and_compiles_nothing(tmp_path):
    tmp_path.chmod(0o777)
    confined = "--read-only", "--user", "4321:4321", "--network", "none", "--env", "HOME=/nonexistent"
    command = ["podman", "run", "--rm", *confined, "--env", "NUMBA_DEBUG_CACHE=1", "--volume", f"{tmp_path}:/data"]
    command += [os.environ["TEST_IMAGE"], "utrswitch", "demo", "--outdir", "/data/demo"]
    finished = subprocess.run(command, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    assert "data loaded" in finished.stdout
    assert "data saved" not in finished.stdout
    assert "\tshortened" in (tmp_path / "demo" / "treated_vs_control" / "switches.tsv").read_text()
    assert (tmp_path / "demo" / "report.html").stat().st_size
