import pytest

from utrswitch import check_design


@pytest.fixture
def plan_of(tmp_path):
    """Plan a sheet given as text, or as a dict of columns with spaces between values. Files are optional."""

    def plan(text, contrasts=None, **options):
        if isinstance(text, dict):
            columns = [values.split() for values in text.values()]
            rows = [",".join([f"s{index:03}", *row]) for index, row in enumerate(zip(*columns, strict=True))]
            text = "\n".join([",".join(["sample", *text]), *rows])
        if "bam" not in text.lower():
            options["counts"] = "counts.tsv"
        if contrasts is not None:
            options["contrasts"] = tmp_path / "contrasts.txt"
            options["contrasts"].write_text(contrasts, encoding="utf-8")
        (tmp_path / "sheet.csv").write_bytes(text.encode())
        return check_design(tmp_path / "sheet.csv", **options)

    return plan
