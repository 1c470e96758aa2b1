"""The simulated libraries: who they come from and how each was made."""

import math
from dataclasses import dataclass, field

from utrswitch.settings.simulation import SimulationSettings
from utrswitch.simulate.streams import scalar_stream


@dataclass(frozen=True)
class SimulatedSample:
    name: str
    condition: str  # as the sheet gives it
    dose: float  # the truth: 0 in the reference, 1 in the target
    donor: int
    in_batch: bool
    size: float
    variation: float
    library_effect: float
    decay: float
    fade: float
    gc_effect: float
    unspliced: float
    dna: float
    copies: float
    insert: float
    track_scale: float
    alleles: dict[str, tuple[float, float]] = field(default_factory=dict)  # by gene: doses for usage and expression


def make_samples(settings: SimulationSettings) -> list[SimulatedSample]:
    steps = settings.conditions - 1
    conditions = ["control", *(f"step{step}" for step in range(1, steps)), "treated"]
    places = [
        (condition, step / steps, replicate)
        for step, condition in enumerate(conditions)
        for replicate in range(1, settings.replicates[-1 if step else 0] + 1)
    ]
    labels = [condition for condition, _, _ in places]
    if settings.swap_labels:
        labels[0], labels[-1] = labels[-1], labels[0]
    return [
        _sample(settings, *place, label, index, settings.outlier if index == len(places) - 1 else 1.0)
        for index, (place, label) in enumerate(zip(places, labels, strict=True))
    ]


def _sample(
    settings: SimulationSettings, condition: str, dose: float, replicate: int, label: str, index: int, noise: float
) -> SimulatedSample:
    name = f"{condition}_{replicate}"
    rng = scalar_stream(settings.seed, "sample", name)

    def level(values: tuple[float, ...], spread: float = 0.0) -> float:
        return (values[0] + dose * (values[-1] - values[0])) * math.exp(spread * rng.gauss(0, 1))

    return SimulatedSample(
        name,
        label,
        dose,
        donor=replicate,
        in_batch=replicate <= round(settings.replicates[-1 if dose else 0] * (1 + dose) / 3),
        size=rng.uniform(0.8, 1.2),
        variation=noise * level(settings.variation),
        library_effect=noise * settings.library_effect,
        decay=level(settings.decay, 0.1) + settings.decay_noise * rng.gauss(0, 1),
        fade=level(settings.fade),
        gc_effect=level(settings.gc_effect, 0.1),
        unspliced=level(settings.unspliced, 0.1),
        dna=level(settings.dna, 0.1),
        copies=level(settings.copies),
        insert=level(settings.insert, 0.02),
        track_scale=settings.track_scale[index % len(settings.track_scale)],
    )
