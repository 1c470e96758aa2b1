"""Options of poly(A)-site calling from 3'-end reads."""

from dataclasses import dataclass

from utrswitch.settings.base import AtlasSettings, FixedSiteSettings, GenomeSettings, Group, MethodSettings, option
from utrswitch.settings.coverage import LibrarySettings


@dataclass(frozen=True, kw_only=True)
class SiteReachSettings(Group):
    cluster_radius: int = option(
        20, "Read ends this close to a poly(A) site count as that site, in nt.", minimum=0, maximum=500
    )
    max_downstream: int = option(
        5000, "How far past a gene's annotated end a poly(A) site may lie, in nt.", minimum=0, maximum=20_000
    )


@dataclass(frozen=True, kw_only=True)
class SiteSettings(
    SiteReachSettings, MethodSettings, GenomeSettings, AtlasSettings, FixedSiteSettings, LibrarySettings
):
    min_site_reads: int = option(5, "Fewest reads that a poly(A) site needs, over all samples.", minimum=1)
    min_site_share: float = option(
        0.01, "Smallest share of its gene's reads that a poly(A) site needs, over all samples.", minimum=0, maximum=1
    )
    keep_novel_sites: bool = option(False, "With --polya-sites, also keep the sites that it does not list.")
