"""Where batches come from: libraries over regions, or a count table."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from utrswitch.inputs.library import Library
from utrswitch.model.plan import Plan
from utrswitch.model.regions import Region
from utrswitch.settings.switching import ChangepointSettings
from utrswitch.stats.splits import Splits
from utrswitch.switching.batch import Batch, Untested, region_rows
from utrswitch.switching.biases import Biases, learn_biases
from utrswitch.switching.offsets import control_splits
from utrswitch.switching.panel import Panel, build_panel
from utrswitch.switching.sequence import Landmarks
from utrswitch.switching.shapes import Texture, learn_texture
from utrswitch.switching.site_counts import SiteBatch, SiteGroups
from utrswitch.switching.survey import Survey, spread, survey_regions
from utrswitch.switching.tandem import TandemBatch

Item, Result = TypeVar("Item"), TypeVar("Result")
Maker = Callable[[], Batch | Untested]  # a batch is made by the thread that uses it, and let go soon after

_MOST_LEARNT, _FEWEST_LEARNT = 3000, 400  # regions
_LEARNT_CELLS = 400_000  # regions times libraries
_SITE_CELLS = 1_000_000
_FEWEST_BASES = 50


@dataclass(frozen=True)
class ReadModel:
    survey: Survey
    biases: Biases
    texture: Texture


def learnt_regions(reads: np.ndarray, libraries: int, min_reads: int) -> np.ndarray:
    """The regions that are learnt from: all that might be tested or, of many, an even spread over their depths."""
    most = min(max(_LEARNT_CELLS // libraries, _FEWEST_LEARNT), _MOST_LEARNT)
    deep = np.flatnonzero(reads >= min_reads)
    if len(deep) > most:
        deep = deep[np.argsort(-reads[deep], kind="stable")]
        deep = deep[: max(most, np.count_nonzero(reads >= 10 * libraries))]
    return np.sort(deep[spread(len(deep), most)])


def in_order(work: Callable[[Item], Result], items: Sequence[Item], workers: int) -> Iterator[Result]:
    """Map on threads, with only a few results waiting at a time."""
    with ThreadPoolExecutor(workers) as pool:
        for first in range(0, len(items), 4 * workers):
            yield from pool.map(work, items[first : first + 4 * workers])


def untested_reasons(
    regions: Sequence[Region], libraries: Sequence[Library], bases: np.ndarray, otherwise: str
) -> np.ndarray:
    present = {chrom: any(lib.has_contig(chrom) for lib in libraries) for chrom in {region.chrom for region in regions}}
    absent = np.array([not present[region.chrom] for region in regions], bool)
    lengths = np.array([region.end - region.start for region in regions])
    masked = (bases < _FEWEST_BASES) & (bases < lengths)
    unasked = np.array([region.event != "tandem" for region in regions], bool)
    reasons = ["chromosome_not_in_alignments", "event_not_requested", "overlaps_neighbour"]
    return np.select([absent, unasked, masked], reasons, otherwise)


def shard_of(weights: np.ndarray, shard: int, shards: int) -> np.ndarray:
    """Runs of regions of about equal weight."""
    middle = np.cumsum(weights) - weights / 2
    return np.flatnonzero((middle * shards // max(weights.sum(), 1)).clip(max=shards - 1) == shard)


class ReadSource:
    """RNA-seq libraries over an annotation's regions."""

    def __init__(
        self,
        plan: Plan,
        regions: Sequence[Region],
        libraries: Sequence[Library],
        landmarks: Landmarks,
        settings: ChangepointSettings,
    ) -> None:
        self.plan, self.regions, self.libraries = plan, regions, libraries
        self._landmarks, self._settings = landmarks, settings
        self._whole: tuple[Panel, Untested] | None = None  # with one shard, what was learnt from is tested too
        self._made: list[Batch] | None = None

    def learn(self) -> tuple[ReadModel, Splits, list[Maker]]:
        """The libraries' biases, the control splits, and the batches to learn variation from."""
        settings, conditions = self._settings, [sample.condition for sample in self.plan.samples]
        survey = survey_regions(self.regions, self.libraries, conditions, settings.max_extension, settings.workers)
        learnt = learnt_regions(np.where(self._deep(survey), survey.reads, 0), len(self.libraries), settings.min_reads)
        if self.plan.shards == 1:
            self._whole = self._project(survey, np.arange(len(self.regions)))
            panel = self._whole[0]
            panel = panel if len(learnt) == len(panel) else panel.take(np.searchsorted(panel.index, learnt))
        else:
            panel = self._project(survey, learnt)[0]
        biases = learn_biases(panel, self.libraries)
        model = ReadModel(survey, biases, learn_texture(panel, biases))
        makers = self._makers(model, panel)
        if self._whole and panel is self._whole[0]:
            made = list(in_order(lambda make: make(), makers, settings.workers))
            makers = self._made = [lambda batch=batch: batch for batch in made]
        return model, control_splits(panel, biases), makers

    def shard(self, model: ReadModel, shard: int) -> list[Maker]:
        panel, untested = self._whole or self._project(model.survey, self.shard_regions(model.survey, shard))
        return [*(self._made or self._makers(model, panel)), lambda: untested]

    def shard_regions(self, survey: Survey, shard: int) -> np.ndarray:
        return shard_of(np.where(self._deep(survey), survey.extent + 1000, 10), shard, self.plan.shards)

    def _deep(self, survey: Survey) -> np.ndarray:
        tandem = np.array([region.event == "tandem" for region in self.regions], bool)
        return tandem & (survey.reads >= self._settings.min_reads)

    def _project(self, survey: Survey, index: np.ndarray) -> tuple[Panel, Untested]:
        deep = self._deep(survey)[index]
        panel, reads, bases = build_panel(
            self.regions, index[deep], index[~deep], self.libraries, survey, self._landmarks, self._settings.workers
        )
        shallow = [self.regions[number] for number in index[~deep]]
        status = untested_reasons(shallow, self.libraries, bases, "too_few_reads")
        return panel, Untested(region_rows(shallow, index[~deep]).assign(status=status, end_used=np.nan), reads)

    def _makers(self, model: ReadModel, panel: Panel) -> list[Maker]:
        def maker(chosen: np.ndarray) -> Maker:
            return lambda: TandemBatch(self.regions, panel.take(chosen), model.biases, model.texture, self._landmarks)

        return [maker(chosen) for chosen in panel.batches()]


class SiteSource:
    """The sites of a count table."""

    def __init__(self, plan: Plan, groups: SiteGroups, settings: ChangepointSettings) -> None:
        self.plan, self.groups, self._settings = plan, groups, settings
        self._sites = np.bincount(groups.region, minlength=len(groups.rows))

    def learn(self) -> list[Maker]:
        reads = self.groups.region_sums(self.groups.counts.sum(1)) * (self._sites > 1)
        return self._makers(learnt_regions(reads, len(self.plan.samples), self._settings.min_reads))

    def shard(self, shard: int) -> list[Maker]:
        return self._makers(self.shard_regions(shard))

    def shard_regions(self, shard: int) -> np.ndarray:
        return shard_of(self._sites + 1, shard, self.plan.shards)

    def _makers(self, index: np.ndarray) -> list[Maker]:
        def maker(chosen: np.ndarray) -> Maker:
            return lambda: SiteBatch(self.groups.take(chosen))

        batch = np.cumsum(self._sites[index] + 1) * len(self.plan.samples) // _SITE_CELLS
        return [maker(chosen) for chosen in np.split(index, np.flatnonzero(np.diff(batch)) + 1)]
