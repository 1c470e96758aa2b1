"""Named simulations: each is a few changes to the default settings."""

from typing import Any

_UNEQUAL = {"replicates": (2, 8)}

SCENARIOS: dict[str, dict[str, Any]] = {
    "clean": {},
    "null": {"switching": 0.0},
    "degraded": {"decay": (0.0, 0.35)},
    "global_shortening": {"switching": 0.45, "shortening": 0.95},
    "single_end": {"replicates": (2,), "single_end": True, "library_type": "unstranded"},
    "noisy": {"replicates": (6,), "variation": (0.65,)},
    "donors": {"replicates": (4,), "donor_effect": 1.0},
    "hundred_pairs": {"replicates": (100,), "donor_effect": 0.5},
    "one_v_one": {"replicates": (1,), "depth": 1160.0},
    "real_libraries": {"library_effect": 0.175, "decay_noise": 0.25, "fade": (40.0,), "unspliced": (0.02,)},
    "long_ends": {"long_ends": 0.5},
    "long_ends_unspliced": {"long_ends": 0.5, "unspliced": (0.02, 0.05)},
    "short_ends": {"short_ends": 1.0},
    "unspliced": {"unspliced": (0.02, 0.15)},
    "dna": {"dna": (1.0, 20.0)},
    "neighbours": {"neighbours": 0.08, "library_type": "unstranded"},
    "hidden_neighbours": {"hidden_neighbours": 0.6, "library_type": "unstranded"},
    "fade": {"fade": (40.0, 150.0)},
    "gc": {"gc_effect": (0.0, 3.0)},
    "outlier": {"outlier": 4.0},
    "swapped": {"swap_labels": True},
    "duplicates": {**_UNEQUAL, "copies": (2.5, 1.0)},
    "cohort": {"replicates": (30,), "gc_effect": (0.0, 0.6), "decay": (0.0, 0.05), "unspliced": (0.02, 0.03)},
    "curved_decay": {"decay": (0.0, 1.4), "decay_shape": 0.5},
    "uneven_decay": {"decay": (0.0, 0.35), "decay_spread": 0.5},
    "unequal_variation": {**_UNEQUAL, "variation": (0.8, 0.2)},
    "insert_sizes": {"single_end": True, "library_type": "unstranded", "insert": (180.0, 300.0)},
    "three_sites": {"one_site": 0.1, "three_sites": 0.45},
    "middle_sites": {"middle_switches": 1.0},
    "events": {
        "switching": 0.3,
        "last_exons": 0.15,
        "utr_introns": 0.1,
        "intronic_sites": 0.2,
        "retained_introns": 0.07,
        "promoter_changes": 0.07,
        "skipped_exons": 0.07,
    },
}
