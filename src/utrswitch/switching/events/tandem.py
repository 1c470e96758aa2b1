"""Tandem sites in RNA-seq: a switch within one last exon."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from utrswitch.reference.region import Region
from utrswitch.switching.bias.biases import Biases
from utrswitch.switching.constants import BIN, CLEAR_CHANGE, CUTS, DIM, NEAREST_STEP, SELDOM, SHORTEST_PART
from utrswitch.switching.counting.geometry import last_bases
from utrswitch.switching.counting.parts import SplitParts
from utrswitch.switching.counting.region_counts import RegionCounts
from utrswitch.switching.counting.sequence import Landmarks
from utrswitch.switching.cuts.foreign import NEIGHBOUR, may_be_antisense, refusals
from utrswitch.switching.cuts.outlines import RegionOutlines, Texture, find_outlines
from utrswitch.switching.cuts.segments import cut_up
from utrswitch.switching.estimate.isoforms import Sides, further_sites, isoform_shares
from utrswitch.switching.estimate.location import change_evidence, locate
from utrswitch.switching.estimate.usage import library_usage, pooled_usage, typical_odds
from utrswitch.switching.test.batch import TESTED, Choice, region_rows, undo_decay
from utrswitch.switching.test.offsets import region_splits
from utrswitch.switching.test.question import Question
from utrswitch.switching.test.splits import Splits, best_rows

_BLIND_SITES = 3  # the most that a region has usage at


class TandemBatch:
    def __init__(
        self, regions: Sequence[Region], binned: RegionCounts, biases: Biases, texture: Texture, landmarks: Landmarks
    ) -> None:
        self.regions = [regions[number] for number in binned.index]
        self.binned, self.biases, self.texture, self.landmarks = binned, biases, texture, landmarks
        self.outlines = find_outlines(binned, biases, texture)
        self._zero = np.zeros(len(binned), int)
        self._edges = np.column_stack([self._zero, self.outlines.cuts, self.outlines.tested])
        self.reads = binned.sums(binned.counts, self._edges[:, [0, -1]])[:, 0]
        self._parts, weight = self._candidates()
        # A middle part that gains looks much like the part after it losing, so it must differ from the part before.
        middle = self.middle = np.flatnonzero(self._parts.stop <= CUTS)
        rows = np.append(np.arange(len(weight)), middle)
        parts = _parts(self._parts.region[rows], self._parts.cut[rows], self._parts.stop[rows], CUTS + 1)
        parts.end[len(weight) :] = self._parts.stop[middle]
        splits, self._expected = region_splits(binned, self.outlines, biases, self._edges, parts, weight[rows])
        self.splits = splits.rows(np.arange(len(weight)))
        self.checks: Splits | None = replace(splits.rows(np.arange(len(weight), len(rows))), number=middle)

    @cached_property
    def rows(self) -> pd.DataFrame:
        bases = self.binned.sums(self.binned.exposure, self._edges[:, [0, -1]])[:, 0]
        shortest = (2 * SHORTEST_PART + 2) * BIN
        status = np.select(
            [
                self.outlines.weights[:, 0] > 0,
                self.outlines.tested * BIN < shortest + 2 * self.biases.lag * BIN,
                bases < shortest,
            ],
            [TESTED, "too_short", "overlaps_neighbour"],
            "too_few_reads",
        )
        end = last_bases(self.regions, self.outlines.end)
        return region_rows(self.regions, self.binned.index).assign(status=status, end_used=end)

    def _candidates(self) -> tuple[SplitParts, np.ndarray]:
        """Every cut, and the likeliest parts between two, which move when the two ends do not."""
        weights, cuts = self.outlines.weights, self.outlines.cuts
        first, second = np.triu_indices(CUTS, 1)
        middle = weights[:, first] * weights[:, second] * (cuts[:, second] - cuts[:, first] >= 2 * NEAREST_STEP)
        likeliest = np.sort(np.argsort(-middle, axis=1, kind="stable")[:, :CUTS], axis=1)
        first, second, middle = first[likeliest], second[likeliest], np.take_along_axis(middle, likeliest, axis=1)
        middle *= weights.sum(1, keepdims=True) / middle.sum(1, keepdims=True).clip(1e-12)
        weight = np.column_stack([weights, middle])
        cut = np.column_stack([np.broadcast_to(np.arange(CUTS), cuts.shape), first]) + 1
        stop = np.column_stack([np.full(cuts.shape, CUTS), second]) + 1
        region, slot = np.nonzero(weight)
        return _parts(region, cut[region, slot], stop[region, slot], CUTS + 1), weight[region, slot]

    @cached_property
    def _likeliest(self) -> tuple[np.ndarray, Splits, Choice]:
        found = self._locate(self._log_chance, self.outlines.tested)
        return found, *self._blind(np.flatnonzero(self.outlines.weights[:, 0] > 0), found)

    @property
    def blind_choice(self) -> Choice:
        return self._likeliest[2]

    @property
    def blind_sites(self) -> list[tuple[Choice, list[str]]]:
        sites, log_chance = [self._likeliest], self._log_chance
        while len(sites) < _BLIND_SITES:
            found, _, choice = sites[-1]
            free = np.abs(self.binned.place - found[self.binned.owner, 0]) > 2 * NEAREST_STEP
            log_chance = np.where(free, log_chance, -np.inf)
            found = self._locate(log_chance, self.outlines.tested)
            region = choice.region[((found[:, 0] > 0) & (self._site_probability(found) >= 0.5))[choice.region]]
            if not len(region):
                break
            sites.append((found, *self._blind(region, found)))
        return [(site[2], self._yardsticks(*site)) for site in sites]

    def _blind(self, region: np.ndarray, found: np.ndarray) -> tuple[Splits, Choice]:
        splits, choice = self._choice(region, found, self.outlines.tested)
        choice.columns["site_probability"] = self._site_probability(found)[region]
        return splits, choice

    def _site_probability(self, found: np.ndarray) -> np.ndarray:
        near = found[:, :1] + np.array([-NEAREST_STEP, NEAREST_STEP + 1])
        return self.binned.sums(self.outlines.chance, near)[:, 0].clip(max=1)

    def _yardsticks(self, found: np.ndarray, splits: Splits, choice: Choice) -> list[str]:
        """All that `measure` needs to give other libraries their usage at these sites. Lengths are in bases.

        The mix of isoforms is there because a library's biases are corrected for that mix.
        """
        region, tested = choice.region, self.outlines.tested
        cut = (found[:, 0] - self.biases.lag).clip(0, tested)
        ratio = pooled_usage(self.binned, self.outlines, self.biases, cut, tested)[0][region]
        signal = cut_up(self.binned, self.outlines, self.biases, _with_cut(self.outlines, cut)).signal[region]
        columns = {
            "place": [self.regions[number].place for number in region],
            "extent": self.binned.extent[region],
            "cut_length": cut[region] * BIN,
            "tested_length": tested[region] * BIN,
            "end_length": self.outlines.end[region],
            "odds": typical_odds(splits, self.biases),
            "level": ratio * choice.blind_scale,
            "gain": choice.gain,
            "cuts": self.outlines.cuts[region].tolist(),
            "steps": self.outlines.steps[region].tolist(),
            "mix": (signal / signal.sum(1, keepdims=True).clip(1e-9)).round(5).tolist(),
        }
        return list(map(json.dumps, pd.DataFrame(columns).to_dict("records")))

    def measure(self, yardsticks: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Usage and reads, as rows of `yardsticks` by libraries. `region` must be this batch's rows, ascending.

        The biases should be those `against` the run that gave the yardsticks.
        """
        region, end = yardsticks["region"].to_numpy(int), self.outlines.end.copy()
        cut, tested = self._zero.copy(), self.outlines.tested.copy()
        cut[region], tested[region] = yardsticks[["cut_length", "tested_length"]].to_numpy(int).T // BIN
        end[region] = yardsticks["end_length"]
        exposure = self.binned.exposure * self.biases.height((end // BIN)[self.binned.owner] - self.binned.place)
        earlier: dict[str, Any] = {
            "cuts": self.outlines.cuts.copy(),
            "steps": self.outlines.steps.copy(),
            "mix": np.zeros((len(cut), CUTS + 2)),
        }
        for name, values in earlier.items():
            values[region] = yardsticks[name].tolist()
        outlines = replace(self.outlines, end=end, tested=tested, exposure=exposure, **earlier)
        splits = self._split(outlines, region, cut, tested)
        usage = library_usage(splits, yardsticks["odds"].to_numpy(), yardsticks["level"].to_numpy())
        reads = (splits.distal + splits.proximal) * self.biases.dispersion
        return undo_decay(usage, yardsticks[["gain"]].to_numpy()).clip(0, 1), reads

    def choice(self, question: Question, splits: Splits, p_value: np.ndarray) -> tuple[Splits, Choice]:
        parts, evidence = self._parts, splits.weight / p_value
        best = splits.number[best_rows(splits.region, evidence)]
        region, stop = parts.region[best], self.outlines.tested.copy()
        shown = np.bincount(splits.region, evidence * np.isin(splits.number, self.middle))[region] > CLEAR_CHANGE
        stop[region[shown]] = self._edges[region, parts.stop[best]][shown]
        sides = self._sides(question)
        # Reads past the tested bins are left out, but a site can lie among them.
        counted = self.binned.place < stop[self.binned.owner]
        bounds = self.binned.bounds(stop + self.biases.lag)
        change = change_evidence(sides[0] * counted, sides[1] * counted, sides[2], bounds, self.biases.falling)
        found = self._locate(self._log_chance + change, stop)
        chosen, choice = self._choice(region, found, stop)
        members = np.zeros((len(self.binned.counts), 2))
        members[question.libraries] = question.side[:, None] == [-1, 1]
        refusal = refusals(self.binned, self.outlines, self.biases, members)
        clear = np.bincount(splits.region, evidence, len(stop)) > CLEAR_CHANGE
        antisense = may_be_antisense(self.binned, self.outlines, found[:, 0], self.texture.falls_are_common)
        refusal = np.where(clear & antisense, NEIGHBOUR, refusal)[region]
        return chosen, replace(choice, isoforms=self._isoforms(question, sides, region, found), refusal=refusal)

    @cached_property
    def _log_chance(self) -> np.ndarray:
        """Of a change in the reads at each position, among those that could be tested, and without the landmarks."""
        outlines, binned = self.outlines, self.binned
        total = np.bincount(binned.owner, outlines.chance, len(binned))[binned.owner]
        last = np.where(outlines.weights > 0, outlines.cuts, 0).max(1, initial=0)
        possible = (binned.place <= last[binned.owner] + self.biases.lag + NEAREST_STEP) & (outlines.prior > 0)
        chance = (outlines.chance + SELDOM / DIM * total * outlines.prior) / outlines.landmarks
        return np.where(possible, np.log(chance.clip(1e-300)), -np.inf)

    def _locate(self, log_chance: np.ndarray, stop: np.ndarray) -> np.ndarray:
        return locate(log_chance, self.outlines.at_site, self.binned.bounds(stop + self.biases.lag), self.biases.blur)

    def _sides(self, question: Question) -> Sides:
        """By column: the target's reads, both sides' reads, and the odds between them that biases alone would give."""
        binned, sides = self.binned, np.zeros((2, len(self.binned.exposure)))
        for library, side in zip(question.libraries, question.side, strict=True):
            if side:
                sides[int(side > 0)] += binned.counts[library] / self.biases.dispersion[library]
        reference, target = question.side_sums(self._expected / self.biases.dispersion)
        odds = ((target + 1e-9) / (reference + 1e-9))[binned.owner, binned.segment_of(self.outlines.cuts)]
        return sides[1], sides.sum(0), odds

    def _split(self, outlines: RegionOutlines, region: np.ndarray, cut: np.ndarray, stop: np.ndarray) -> Splits:
        edges = _with_cut(outlines, cut)
        first, last = ((edges < edge[:, None]).sum(1)[region] for edge in (cut, stop))
        parts = _parts(region, first, last, CUTS + 2)
        return region_splits(self.binned, outlines, self.biases, edges, parts, np.ones(len(region)))[0]

    def _choice(self, region: np.ndarray, found: np.ndarray, stop: np.ndarray) -> tuple[Splits, Choice]:
        cut = (found[:, 0] - self.biases.lag).clip(0, stop)
        splits = self._split(self.outlines, region, cut, stop)
        distal, proximal = splits.distal * self.biases.dispersion, splits.proximal * self.biases.dispersion
        ratio, error = (values[region] for values in pooled_usage(self.binned, self.outlines, self.biases, cut, stop))
        usage = library_usage(splits, typical_odds(splits, self.biases), ratio)
        gain = 1 / self.biases.decay((self.outlines.end - found[:, 0] * BIN)[region] / 1000)
        return splits, Choice(region, self.site_columns(region, found[region]), distal, proximal, usage, error, gain)

    def _isoforms(self, question: Question, sides: Sides, region: np.ndarray, found: np.ndarray) -> pd.DataFrame:
        """The reported site, any others that the reads show, and the region's end."""
        sites = further_sites(self.binned, self.outlines, self.biases, self.landmarks, sides, found)
        shares = isoform_shares(
            self.binned, self.outlines, self.biases, question, sites[:, :, 0], self._edges, self._expected
        )
        # Coverage that does not fall on either side shows no isoform, unless the switch is reported there.
        shown = (np.add(*shares)[:, :-1] > 0) | (sites[:, :, 0] == found[:, :1])
        owner, slot = np.nonzero(((sites[:, :, 0] > 0) & shown)[region])
        inner = self.site_columns(region[owner], sites[region[owner], slot]).assign(region=region[owner], slot=slot)
        last = pd.DataFrame(
            {"site": self.rows["end_used"].to_numpy()[region], "region": region, "slot": sites.shape[1]}
        )
        table = pd.concat([inner, last]).sort_values(["region", "slot"])
        reference, target = (share[table["region"], table["slot"]] for share in shares)
        return table[["region", "site", "site_low", "site_high"]].assign(share_reference=reference, share_target=target)

    def site_columns(self, region: np.ndarray, found: np.ndarray) -> pd.DataFrame:
        regions = [self.regions[number] for number in region]
        lengths, named = self.landmarks.name_sites(regions, found[:, 0] * BIN)
        near = np.minimum(found[:, 1] * BIN - BIN // 2, lengths - BIN)
        far = np.maximum(found[:, 2] * BIN + BIN // 2, lengths + BIN)
        low, high = np.sort([last_bases(regions, near), last_bases(regions, far)], axis=0)
        return pd.DataFrame({"site": last_bases(regions, lengths), "site_low": low, "site_high": high, **named})


def _with_cut(outlines: RegionOutlines, cut: np.ndarray) -> np.ndarray:
    """The edges of each region's segments, with one more cut."""
    inner = np.minimum(np.column_stack([outlines.cuts, cut]), outlines.tested[:, None])
    return np.column_stack([0 * cut, np.sort(inner, axis=1), outlines.tested])


def _parts(region: np.ndarray, cut: np.ndarray, stop: np.ndarray, segments: int) -> SplitParts:
    return SplitParts(region, np.zeros(len(region), int), cut, stop, np.full(len(region), segments))
