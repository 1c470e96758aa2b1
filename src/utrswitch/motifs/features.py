"""Finds the BED features that overlap each segment."""

import numpy as np
import pandas as pd

from utrswitch.motifs.segments import DistalSegments, Hits
from utrswitch.motifs.targets import FeatureSet
from utrswitch.stats.overlaps import points_inside

_CHROMOSOME_SPAN = 2**40  # lays the chromosomes apart on one line


def find_features(features: FeatureSet, segments: DistalSegments, names: dict[str, str]) -> Hits:
    """`names` maps the chromosome names of the BED file to those of the segments."""
    segment_chrom, chroms = pd.factorize(segments.rows["chrom"])
    feature_chrom, own_names = pd.factorize(features.chrom)
    shift = chroms.get_indexer([names.get(name) for name in own_names])[feature_chrom] * _CHROMOSOME_SPAN
    start, end = np.minimum([features.start, np.maximum(features.end, features.start + 1)], _CHROMOSOME_SPAN - 1)
    low, high = (edge + segment_chrom * _CHROMOSOME_SPAN for edge in (segments.low, segments.high))
    # Of two intervals that overlap, one starts inside the other.
    segment, feature = points_inside(low, high, start + shift)
    outer, inner = points_inside(start + shift + 1, end + shift, low)
    segment, feature = np.append(segment, inner), np.append(feature, outer)
    plus = segments.plus[segment]
    same_strand = features.strand[feature] != np.where(plus, "-", "+")
    first = np.where(plus, start[feature] - segments.low[segment], segments.high[segment] - end[feature])
    last = first + (end - start)[feature]
    segment, first, last = np.unique(np.array([segment, first, last])[:, same_strand], axis=1)
    return Hits(segment, first, last, np.full(len(segment), None))
