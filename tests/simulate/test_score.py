import io
import math

import pandas as pd
import pytest

from utrswitch.simulate.score import judge_calls, score

TRUTH = """gene_id kind event direction site delta_usage sites usages_reference usages_target
a tandem tandem shortened 100 -0.4 100;900 0.8;0.4 0.4;0.2
b middle tandem lengthened 500 0.2 300;500 0.9;0.3 0.9;0.5
c tandem tandem none 100 0 100 0.5 0.5
d tandem tandem lengthened 100 0.3 100 0.2 0.5
e last_exon last_exon shortened 100 -0.3 100 0.5 0.2
"""
SWITCHES = """gene_id event call site site_low site_high delta_usage
a tandem shortened 890 850 950 -0.25
b tandem lengthened 310 300 320 0.35
c tandem shortened 100 90 110 -0.1
d tandem shortened 100 90 110 -0.1
e tandem shortened 100 90 110 -0.3
e last_exon none 100 90 110 -0.3
unknown tandem shortened 100 90 110 -0.3
"""


def table(text):
    return pd.read_csv(io.StringIO(text), sep=" ")


def test_each_kind_of_call_is_judged():
    calls = judge_calls(table(SWITCHES), table(TRUTH))
    assert list(calls["verdict"]) == ["true", "true", "false", "wrong_way", "false", "false"]
    assert list(calls["true_site"][:2]) == [900, 500]


def test_the_figures_of_a_worked_example():
    assert vars(score(table(SWITCHES), table(TRUTH))) == pytest.approx(
        {
            "switching": 4,
            "calls": 6,
            "true_calls": 2,
            "false_calls": 4,
            "wrong_way": 1,
            "false_share": 4 / 6,
            "site_error": 100,
            "site_near": 0.5,
            "interval_cover": 0.5,
            "interval_width": 60,
            "delta_error": 0.1,
        }
    )


def test_no_calls_and_no_sites():
    assert score(table(SWITCHES).assign(call="none"), table(TRUTH)).false_share == 0
    bare = score(table(SWITCHES)[["gene_id", "call"]], table(TRUTH))
    assert bare.true_calls == 3
    assert math.isnan(bare.site_near)
