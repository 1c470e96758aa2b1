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
from utrswitch.switching.constants import END_SLACK
from utrswitch.switching.counting.layout import BIN
from utrswitch.switching.counting.region_counts import RegionCounts, count_regions
from utrswitch.switching.counting.sequence import Landmarks
from utrswitch.switching.counting.survey import RegionSurvey, is_unstranded, survey_regions
from utrswitch.switching.cuts.outlines import learn_texture
from utrswitch.switching.events.batch import EventBatch, Windows, count_windows
from utrswitch.switching.events.candidate import Candidate
from utrswitch.switching.events.search import basis_of_ends, end_bases, find_candidates, genes_of
from utrswitch.switching.events.sources import ReadModel, Work, learnt_regions, shard_numbers
from utrswitch.switching.events.splice_sites import read_introns, remembering_introns
from utrswitch.switching.events.splicing import refuse_whole_genes, utr_introns, without_facing_exons, without_splicing
from utrswitch.switching.events.tandem import TandemBatch
from utrswitch.switching.test.batch import TandemRegions, Untested, region_rows, untested_reasons
from utrswitch.switching.test.controls import control_splits
from utrswitch.switching.test.findings import Findings
from utrswitch.switching.test.question import Question
from utrswitch.switching.test.splits import Splits

_SHARD_BASES = 1_200_000_000  # bases times libraries, which take about 0.5 GB
_MOST_REMEMBERED = 12  # libraries, whose introns take about 20 MB each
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
        self._introns_of = remembering_introns() if len(libraries) <= _MOST_REMEMBERED else read_introns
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
        self._refuse_whole_genes(survey, learnt)
        events = self._events(model, counted)
        work = Work(self._tandem(model, binned), self._others(model, events, learnt), untested)
        if self._plan.shards == 1 and binned is whole:
            work = self._only_shard = Work(
                [cache(make) for make in work.tandem], [cache(make) for make in work.others], untested
            )
        elif self._plan.shards == 1:
            self._only_shard = Work(self._tandem(model, whole), self._others(model, events, counted), untested)
        return model, control_splits(binned, biases), work

    def shard(self, model: ReadModel | None, shard: int) -> Work:
        assert model
        index = self._shard_regions(model, shard)
        work = self._only_shard or self._counted_shard(model, index)
        if not self._plan.contrasts or self._settings.method == "published":
            return work
        basis = end_bases(self._regions, model.survey, self._settings.max_extension)
        deep = index[self._deep(model.survey)[index]]
        introns = utr_introns(
            self._regions,
            deep,
            model.survey.extent + END_SLACK,
            self._libraries,
            self._introns_of,
            self._settings.workers,
        )

        def review(found: Findings, question: Question) -> Findings:
            found = without_splicing(found, question, self._regions, introns, model.biases.lag * BIN)
            if introns.from_reads and is_unstranded(self._libraries):
                found = without_facing_exons(found, introns)
            return replace(found, tests=found.tests.assign(end_basis=basis_of_ends(found.tests, model.survey, basis)))

        return replace(work, review=review)

    def _counted_shard(self, model: ReadModel, index: np.ndarray) -> Work:
        binned, untested = self._project(model.survey, index)
        return Work(self._tandem(model, binned), self._others(model, self._events(model, index), index), untested)

    def _shard_regions(self, model: ReadModel, shard: int) -> np.ndarray:
        # Every shard opens every library, so no more of them are filled than memory calls for.
        bases = np.where(self._deep(model.survey), model.survey.extent + 1000, 10)
        numbers = shard_numbers(bases, min(self._plan.shards, 1 + bases.sum() * len(self._libraries) // _SHARD_BASES))
        for gene in self._genes:  # a gene's regions stay together
            numbers[gene] = numbers[gene[0]]
        return np.flatnonzero(numbers == shard)

    def _refuse_whole_genes(self, survey: RegionSurvey, learnt: np.ndarray) -> None:
        bare = learnt[np.array([not self._regions[number].exons for number in learnt], bool)]
        if 2 * len(bare) > len(learnt):
            surveyed = [self._libraries[number] for number in survey.libraries]
            introns = utr_introns(
                self._regions, bare, survey.extent, surveyed, self._introns_of, self._settings.workers
            )
            refuse_whole_genes(
                introns, survey.reads / survey.extent.clip(1) * len(surveyed) / len(self._libraries), bare
            )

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

    def _events(self, model: ReadModel, index: np.ndarray) -> tuple[list[Candidate], Windows] | None:
        """The other events of the genes that have one of these regions."""
        if set(self._settings.events) <= {"tandem"}:
            return None
        candidates = find_candidates(
            self._regions, self._genes_with(index), self._libraries, model, self._settings, self._introns_of
        )
        return candidates, count_windows(candidates, self._libraries, self._landmarks, self._settings.workers)

    def _genes_with(self, index: np.ndarray) -> list[list[int]]:
        chosen = set(index.tolist())
        return [gene for gene in self._genes if not chosen.isdisjoint(gene)]

    def _others(
        self, model: ReadModel, events: tuple[list[Candidate], Windows] | None, index: np.ndarray
    ) -> list[Callable[[], TandemRegions]]:
        if events is None:
            return []
        chosen = {number for gene in self._genes_with(index) for number in gene}
        candidates, windows = [one for one in events[0] if int(one.order) in chosen], events[1]
        size = max(_EVENT_CELLS // len(self._libraries), 1)
        firsts = range(0, max(len(candidates), 1), size)
        return [
            partial(EventBatch, candidates[first : first + size], windows, model.biases, self._landmarks)
            for first in firsts
        ]
