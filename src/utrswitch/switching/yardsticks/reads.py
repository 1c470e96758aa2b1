"""RNA-seq libraries, measured by an earlier run's yardsticks."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from utrswitch.coverage.library import Library
from utrswitch.errors import InputError
from utrswitch.reference.region import Region
from utrswitch.switching.counting.region_counts import count_regions
from utrswitch.switching.counting.sequence import Landmarks
from utrswitch.switching.events.batch import EventBatch, count_pairs
from utrswitch.switching.events.candidate import pair_from
from utrswitch.switching.events.sources import ReadModel
from utrswitch.switching.events.tandem import TandemBatch
from utrswitch.switching.yardsticks.stored import StoredSites
from utrswitch.switching.yardsticks.tables import with_usage


def scale_of(model: ReadModel | None) -> str:
    biases = model.biases if model else None
    return json.dumps({"ramp": biases.ramp.tolist(), "mean_slopes": biases.mean_slopes.tolist()}) if biases else ""


@dataclass(frozen=True)
class ReadMeasurer:
    stored: StoredSites
    regions: Sequence[Region]
    libraries: Sequence[Library]
    landmarks: Landmarks
    workers: int

    def measure(self, rows: pd.DataFrame, model: ReadModel) -> pd.DataFrame:
        scale = json.loads(self.stored.scale)
        model = replace(model, biases=model.biases.against(np.array(scale["ramp"]), np.array(scale["mean_slopes"])))
        usage, reads = np.zeros((2, len(rows), len(self.libraries)))
        for is_tandem, own in rows[rows["yardstick"] != ""].groupby(rows["event"] == "tandem"):
            yardsticks = pd.DataFrame(map(json.loads, own["yardstick"]), own.index).assign(rank=own["rank"])
            yardsticks["region"] = self._region_numbers(yardsticks)
            (self._tandem if is_tandem else self._others)(yardsticks, model, usage, reads)
        return with_usage(rows, usage, reads)

    def _region_numbers(self, yardsticks: pd.DataFrame) -> list[int]:
        numbers = {region.place: number for number, region in enumerate(self.regions)}
        try:
            return [numbers[place] for place in yardsticks["place"]]
        except KeyError as error:
            raise InputError(
                f"{self.stored.path}: the annotation lacks its region {error.args[0]}. Give that run's annotation."
            ) from None

    def _tandem(self, yardsticks: pd.DataFrame, model: ReadModel, usage: np.ndarray, reads: np.ndarray) -> None:
        extent = model.survey.extent.copy()
        extent[yardsticks["region"]] = yardsticks["extent"]
        index, survey = np.unique(yardsticks["region"]), replace(model.survey, extent=extent)
        binned = count_regions(self.regions, index, index[:0], self.libraries, survey, self.landmarks, self.workers)[0]
        for chosen in binned.batches():
            batch = TandemBatch(self.regions, binned.take(chosen), model.biases, model.texture, self.landmarks)
            for _, own in yardsticks[yardsticks["region"].isin(index[chosen])].sort_values("region").groupby("rank"):
                usage[own.index], reads[own.index] = batch.measure(
                    own.assign(region=np.searchsorted(index[chosen], own["region"]))
                )

    def _others(self, yardsticks: pd.DataFrame, model: ReadModel, usage: np.ndarray, reads: np.ndarray) -> None:
        pairs = list(map(pair_from, yardsticks["windows"]))
        placed = zip((self.regions[number] for number in yardsticks["region"]), pairs, strict=True)
        windows = count_pairs(placed, self.libraries, self.landmarks, self.workers)
        ratio, reads[yardsticks.index] = EventBatch([], windows, model.biases, self.landmarks).measure(pairs)
        usage[yardsticks.index] = ratio * yardsticks[["level"]].to_numpy()
