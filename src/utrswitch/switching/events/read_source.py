"""RNA-seq libraries over an annotation's regions, as batches."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial

import numpy as np

from utrswitch.coverage.library import Library
from utrswitch.design.plan import Plan
from utrswitch.reference.region import Region
from utrswitch.settings.switching import ChangepointSettings
from utrswitch.switching.bias.fit import learn_biases
from utrswitch.switching.counting.region_counts import RegionCounts, count_regions
from utrswitch.switching.counting.sequence import Landmarks
from utrswitch.switching.counting.survey import RegionSurvey, survey_regions
from utrswitch.switching.cuts.outlines import learn_texture
from utrswitch.switching.events.batch import EventBatch, count_windows
from utrswitch.switching.events.search import find_candidates, genes_of
from utrswitch.switching.events.sources import ReadModel, Work, learnt_regions, shard_numbers
from utrswitch.switching.events.splicing import without_splicing
from utrswitch.switching.events.tandem import TandemBatch
from utrswitch.switching.test.batch import TandemRegions, Untested, region_rows, untested_reasons
from utrswitch.switching.test.controls import control_splits
from utrswitch.switching.test.splits import Splits

_SHARD_BASES = 1_200_000_000  # bases times libraries, which take about 0.5 GB
_EVENT_CELLS = 100_000  # candidates times libraries


class ReadSource:
    def __init__(
        self,
        plan: Plan,
        regions: Sequence[Region],
        libraries: Sequence[Library],
        landmarks: Landmarks,
        settings: ChangepointSettings,
    ) -> None:
        self._plan, self._regions, self._libraries = plan, regions, libraries
        self._landmarks, self._settings = landmarks, settings
        self._only_shard: Work | None = None  # with one shard, what is counted to learn from is kept for the test

    def learn(self) -> tuple[ReadModel, Splits, Work]:
        settings, conditions = self._settings, [sample.condition for sample in self._plan.samples]
        survey = survey_regions(self._regions, self._libraries, conditions, settings.max_extension, settings.workers)
        learnt = learnt_regions(survey.reads * self._deep(survey), len(self._libraries), settings.min_reads)
        counted = np.arange(len(self._regions)) if self._plan.shards == 1 else learnt
        whole, untested = self._project(survey, counted)
        binned = whole if len(whole) == len(learnt) else whole.take(np.searchsorted(whole.index, learnt))
        biases = learn_biases(binned, self._libraries)
        model = ReadModel(survey, biases, learn_texture(binned, biases))
        work = Work(self._tandem(model, binned), self._others(model, learnt), untested)
        if self._plan.shards == 1 and binned is whole:
            work = self._only_shard = Work(
                [cache(make) for make in work.tandem], [cache(make) for make in work.others], untested
            )
        elif self._plan.shards == 1:
            self._only_shard = Work(self._tandem(model, whole), self._others(model, counted), untested)
        return model, control_splits(binned, biases), work

    def shard(self, model: ReadModel | None, shard: int) -> Work:
        assert model
        work = self._only_shard or self._counted_shard(model, shard)
        return replace(work, review=lambda found, question: without_splicing(found, self._regions))

    def _counted_shard(self, model: ReadModel, shard: int) -> Work:
        # Every shard opens every library, so no more of them are filled than memory calls for.
        bases = np.where(self._deep(model.survey), model.survey.extent + 1000, 10)
        numbers = shard_numbers(bases, min(self._plan.shards, 1 + bases.sum() * len(self._libraries) // _SHARD_BASES))
        for gene in self._genes:  # a gene's regions stay together
            numbers[gene] = numbers[gene[0]]
        index = np.flatnonzero(numbers == shard)
        binned, untested = self._project(model.survey, index)
        return Work(self._tandem(model, binned), self._others(model, index), untested)

    @cached_property
    def _genes(self) -> list[list[int]]:
        return genes_of(self._regions)

    def _deep(self, survey: RegionSurvey) -> np.ndarray:
        tandem = np.array([region.event == "tandem" for region in self._regions], bool)
        return tandem & (survey.reads >= self._settings.min_reads)

    def _project(self, survey: RegionSurvey, index: np.ndarray) -> tuple[RegionCounts, Untested]:
        deep, settings = self._deep(survey)[index], self._settings
        binned, reads, bases = count_regions(
            self._regions, index[deep], index[~deep], self._libraries, survey, self._landmarks, settings.workers
        )
        shallow = [self._regions[number] for number in index[~deep]]
        status = untested_reasons(shallow, self._libraries, bases, "too_few_reads")
        return binned, Untested(region_rows(shallow, index[~deep]).assign(status=status, end_used=np.nan), reads)

    def _tandem(self, model: ReadModel, binned: RegionCounts) -> list[Callable[[], TandemRegions]]:
        def make(chosen: np.ndarray) -> TandemRegions:
            return TandemBatch(self._regions, binned.take(chosen), model.biases, model.texture, self._landmarks)

        return [partial(make, chosen) for chosen in binned.batches()]

    def _others(self, model: ReadModel, index: np.ndarray) -> list[Callable[[], TandemRegions]]:
        """The other events of the genes that have one of these regions."""
        if set(self._settings.events) <= {"tandem"}:
            return []
        chosen = set(index.tolist())
        genes = [gene for gene in self._genes if not chosen.isdisjoint(gene)]
        candidates = find_candidates(self._regions, genes, self._libraries, model, self._settings)
        windows = count_windows(candidates, self._libraries, self._landmarks, self._settings.workers)
        size = max(_EVENT_CELLS // len(self._libraries), 1)
        firsts = range(0, max(len(candidates), 1), size)
        return [
            partial(EventBatch, candidates[first : first + size], windows, model.biases, self._landmarks)
            for first in firsts
        ]
