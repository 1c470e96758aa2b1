"""A test of each counted site's share of its gene: the switching test, with the site against all the others."""

import numpy as np
import pandas as pd

from utrswitch.design.plan import Plan
from utrswitch.settings.hidden import HiddenFactorSettings
from utrswitch.settings.switching import CallSettings, ChangepointSettings
from utrswitch.sites.count_table import CountTable
from utrswitch.steps.mdfdr import call_switches
from utrswitch.switching.events.site_counts import SiteSource
from utrswitch.switching.events.site_groups import each_site_against_its_gene
from utrswitch.switching.learning import learn_model
from utrswitch.switching.test.findings import calibrated_findings, weighted

COLUMNS = ["status", "odds_ratio", "p_value", "q_value", "call"]
_CALLS = {"lengthened": "up", "shortened": "down", "none": "none"}


def site_usage_tests(
    plan: Plan, table: CountTable, alpha: float, workers: int, hidden_factors: int = HiddenFactorSettings.hidden_factors
) -> dict[str, pd.DataFrame]:
    """By contrast: `COLUMNS` for each row of the table that has a gene, under the index of `table.features`."""
    groups, settings = (
        each_site_against_its_gene(table),
        ChangepointSettings(threads=workers, hidden_factors=hidden_factors),
    )
    index = table.features.index[table.features["gene_id"].notna()]
    if not (len(index) and plan.contrasts):
        return {contrast.id: pd.DataFrame(index=index, columns=COLUMNS) for contrast in plan.contrasts}
    source = SiteSource(plan, groups, [], settings.min_reads)
    model, _ = learn_model(source, plan, settings)
    questions = model.questions(plan)
    parts: dict[str, list[pd.DataFrame]] = {contrast.id: [] for contrast in plan.contrasts}
    for shard in np.unique(source.shards).tolist():
        for make in source.shard(None, shard).tandem:
            batch = make()
            for question in questions:
                name = question.contrast.id
                parts[name].append(calibrated_findings(batch, question, model.contrasts[name].tandem, settings).tests)
    tables = {}
    for name, own in parts.items():
        calls = call_switches(weighted(pd.concat(own, ignore_index=True)), "calibrated", CallSettings(alpha=alpha))
        tables[name] = calls[COLUMNS].assign(call=calls["call"].map(_CALLS)).set_axis(index)
    return tables
