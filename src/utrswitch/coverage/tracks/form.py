"""What kind of thing a track holds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TrackForm:
    by_strand: bool = False
    holds_ends: bool = False  # one base of each read, and not all that it covers
    bin_width: int = 1
    longest_read: int = 100  # but for a few
