"""Warnings, each with its advice."""

import re
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import pandas as pd

from utrswitch.design.plan import Contrast
from utrswitch.errors import counted, listed
from utrswitch.report.content import Caution
from utrswitch.results.reader import SWITCHES, Results
from utrswitch.results.sample_qc import quality

ADVICE = "What to do: "  # in a warning, these words begin its advice
# Warnings of release 0.1.0 have no such words, and their advice begins with a command.
_COMMAND = re.compile(r"(?<=\. )(Add|Block|Check|Compare|Give|Leave|Lower|Read|Take|Use)(?= )")
MOST_ALIKE = 2  # warnings with the same advice that are each spelt out
_KEPT_SHARE = 0.5  # of a change, for a call to stand without the flagged samples

# For a warning that brings no advice, by the step that gave it.
_GENERAL = {
    "plan": "make sure that the design described above is the one you meant, or correct the sample sheet.",
    "regions": "if a gene that you need is not under All genes, use a complete annotation of the same assembly.",
    "libraries": "compare the samples named with their lab records, and with the others under Samples.",
    "sites": "check the sites that matter to you against the genome's sequence, or against known poly(A) sites.",
    "mbeta": "look at each sample's counts before you rely on a change in expression.",
    "enrich": "check that the gene sets are of this species, and name genes as the annotation does.",
}
_ANY_STEP = "look at each sample's lane in the genes that you will follow up, and confirm those by another method."
_FLAGS = {
    "outlier": ("far noisier or more degraded than the rest", "check the RNA quality and the library preparation."),
    "likely_swap": ("closer to another condition than to the one named", "check the labels against the lab records."),
}


def all_cautions(run: Results, warnings: list[str]) -> Iterator[Caution]:
    """A step's warning about flagged samples opens with their names, and joins what is said of them here."""
    for names, caution in flagged_samples(run).items():
        own = [text for text in warnings if text.startswith((f"{names} is ", f"{names} are "))]
        warnings = [text for text in warnings if text not in own]
        problems = [_split(text)[0] for text in own] or caution.problems[:1]
        yield Caution([*problems, *caution.problems[1:]], caution.advice)
    yield from _advised(run, warnings)


def _advised(run: Results, texts: list[str]) -> Iterator[Caution]:
    """Warnings that share their advice, as those of many contrasts do, are shown as one."""
    steps = {text: step for step, notes in run.notes.items() for text in notes.warnings}
    steps |= dict.fromkeys(run.plan.warnings, "plan")
    problems: dict[str, list[str]] = {}
    for text in texts:
        problem, advice = _split(text)
        if advice:
            problems.setdefault(advice, []).append(problem)
        else:
            yield Caution([problem], _GENERAL.get(steps.get(text, ""), _ANY_STEP))
    for advice, own in problems.items():
        yield Caution(own[:MOST_ALIKE], advice, own[MOST_ALIKE:])


def _split(warning: str) -> tuple[str, str]:
    problem, _, advice = warning.partition(ADVICE)
    if not advice and (command := _COMMAND.search(warning)):
        problem, advice = warning[: command.start()], command[0].lower() + warning[command.end() :]
    return problem.strip(), advice


@lru_cache(maxsize=1)
def flagged_samples(run: Results) -> dict[str, Caution]:
    """By the names of the samples."""
    checks = quality(run)
    if "flags" not in checks:
        return {}
    flags = checks["flags"].dropna().astype(str).str.split(";").explode()
    cautions = {}
    for flag, names in flags.groupby(flags).groups.items():
        what, advice = _FLAGS.get(flag, (f"flagged as {flag.replace('_', ' ')}", "check the lab records."))
        subject, it = ("is", "It was") if len(names) == 1 else ("are", "They were")
        handling = f"{it} kept{_weights(run, checks.loc[names])}. {_dependence(run, list(names))}".strip()
        rerun = "If there is a fault, correct the sample sheet or take the sample out, and run again."
        cautions[listed(names)] = Caution([f"{listed(names)} {subject} {what}.", handling], f"{advice} {rerun}")
    return cautions


def _weights(run: Results, checks: pd.DataFrame) -> str:
    """The test weights a library by its noise, except when it pools the reads."""
    noise = checks.get("noise", pd.Series(dtype=float))
    if run.facts("changepoint").get("method") != "calibrated" or not len(noise) or not run.switch_tables:
        return " in the analysis"
    if (noise > 1).all():
        return f", with less weight ({'at least ' * (len(noise) > 1)}{noise.min():.1f} times the usual noise)"
    return " in the analysis, where a noisier library has less weight"


def _dependence(run: Results, names: list[str]) -> str:
    checked = [_standing(run, one, names) for one in run.plan.contrasts if set(names) & set(one.samples)]
    calls = pd.concat(checked) if checked else pd.DataFrame()
    if calls.empty:
        return ""
    it = "it" if len(names) == 1 else "them"
    measure = "the other samples show at least half of the change in usage"
    if calls["stands"].all():
        return f"No call depends on {it}: without {it}, {measure} in every call."
    weak = calls[~calls["stands"]]
    return (
        f"Without {it}, {measure} in {calls['stands'].sum():,} of {counted(len(calls), 'call')}. The rest depend on "
        f"{it}: {listed(weak['gene_name'].unique())}."
    )


def _standing(run: Results, contrast: Contrast, names: list[str]) -> pd.DataFrame:
    """For each call, whether the mean change in usage survives leaving these samples out."""
    if (switches := run.switch_tables.get(contrast.id)) is None:
        return pd.DataFrame()
    calls = switches[switches["call"].isin(SWITCHES)].sort_values("p_value")
    usage, side = run.usage_matrix(calls["region_id"].tolist(), contrast), np.array(contrast.side)
    others = ~usage.columns.isin(names)
    change = usage.loc[:, others & (side > 0)].mean(axis=1) - usage.loc[:, others & (side < 0)].mean(axis=1)
    reported = calls["delta_usage"].to_numpy(float)
    return calls[["gene_name"]].assign(stands=change.to_numpy() * np.sign(reported) >= _KEPT_SHARE * np.abs(reported))
