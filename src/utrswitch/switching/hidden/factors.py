"""What libraries share that the design does not name, learnt across rows, as sva and RUV do.

A row is `design + loading * factor + noise`. Loadings and tested effects are independent, and each is zero in some rows
and large in others. Residuals show how the factor varies within the groups. How it differs between them is read from
the effects of the rows that load on it. Every library keeps a noise level of its own, so a noisy one is no factor.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from utrswitch.stats.linear import Design, Fit, weighted_fit
from utrswitch.switching.constants import APART, FEW, FEW_REGIONS, LEAST_GAIN, RARE, SHARED, TAIL_DF

_EFFECTS = np.array([0.0, 8, 64, 512])[:, None, None]  # variances of a tested effect, over that of its estimate
_LOADINGS = np.array([0.0, 1, 8])[None, :, None]  # variances of a loading, on the factor's own scale
_ROUNDS, _SETTLED = 60, 1e-5
_CLEAR = 3.84  # a squared z-score


@dataclass(frozen=True)
class HiddenFactor:
    values: np.ndarray  # one a library, with mean 0 and standard deviation 1
    share: float  # of the rows, that it clearly moves
    is_response: bool  # it sets the sides apart, so it is the strength of the effect, and is not adjusted for

    @property
    def high(self) -> np.ndarray:
        """The libraries above the cut that best parts the values in two."""
        ordered, sizes = np.sort(self.values), np.arange(1, len(self.values))
        return self.values > ordered[(np.cumsum(ordered)[:-1] ** 2 / (sizes * sizes[::-1])).argmax()]


def adjusted_for(design: Design, factors: list[HiddenFactor]) -> Design:
    return _with_columns(design, [factor.values for factor in factors if not factor.is_response])


def find_factors(
    values: np.ndarray, counting: np.ndarray, extra: np.ndarray, design: Design, side: np.ndarray, most: int
) -> list[HiddenFactor]:
    """From rows by libraries. `extra` is the variance beyond counting noise; `side` is -1, 1, or 0 for neither."""
    if len(values) < FEW_REGIONS:
        return []
    if design.counted is not None and not (own := design.counted).all():
        design = Design(design.strata[own], design.columns[own], design.tested)
        factors = find_factors(values[:, own], counting[:, own], extra[:, own], design, side[own], most)
        return [replace(each, values=each.values @ np.eye(len(own))[own]) for each in factors]
    rows, found = _Rows(values, counting, extra), list[_Mixture]()
    for _ in range(min(design.df // 2, most)):
        known = _with_columns(design, [_removable(each, design, side) for each in found])
        plain = rows.settle(known, rows.start(np.zeros(len(side)), np.ones(len(side))))
        if (guess := rows.shared_pattern(known, plain)) is None:
            break
        better = rows.settle(known, rows.start(guess, plain.noise))
        if better.evidence - plain.evidence < max(LEAST_GAIN * len(values), len(side) * np.log(len(values)) / 2):
            break
        if better.moved < FEW / 2:  # so faint a pattern makes no false calls, and removing it costs every row power
            break
        found.append(better)
    for index in range(len(found) if len(found) > 1 else 0):  # the first were fitted with the later ones as noise
        others = [_removable(each, design, side) for each in found[:index] + found[index + 1 :]]
        found[index] = rows.settle(_with_columns(design, others), found[index])
    return [
        HiddenFactor(_standardised(each.factor), each.moved, _is_response(each, design, side))
        for each in found
        if _is_shared(each.factor)
    ]


@dataclass(frozen=True)
class _Mixture:
    factor: np.ndarray
    noise: np.ndarray  # multiplies each library's extra variance
    effects: np.ndarray  # the shares of rows with each of _EFFECTS
    loadings: np.ndarray
    leans: np.ndarray  # the mean of each size of reported effect, since real ones may all go one way
    scale: float = 1.0  # of the rows' t distribution
    evidence: float = -np.inf  # the restricted log likelihood
    moved: float = 0.0  # the share of rows with a clear loading


@dataclass(frozen=True)
class _Rows:
    values: np.ndarray
    counting: np.ndarray
    extra: np.ndarray

    def start(self, factor: np.ndarray, noise: np.ndarray) -> _Mixture:
        effects, loadings = (4.0 ** -np.arange(grid.size).reshape(grid.shape) for grid in (_EFFECTS, _LOADINGS))
        return _Mixture(factor, noise, effects / effects.sum(), loadings / loadings.sum(), 0 * _EFFECTS)

    def fit(self, values: np.ndarray, design: Design, noise: np.ndarray) -> Fit:
        return weighted_fit(values, self.counting + self.extra * noise, design)

    def settle(self, design: Design, mixture: _Mixture) -> _Mixture:
        for _ in range(_ROUNDS):
            before, mixture = mixture.evidence, self._step(design, mixture)
            if abs(mixture.evidence - before) < _SETTLED * self.values.size:
                break
        return mixture

    def shared_pattern(self, design: Design, plain: _Mixture) -> np.ndarray | None:
        """The leading component of residuals and effects, if it stands above those that noise gives."""
        fit = self.fit(self.values, design, plain.noise)
        basis = _tested_basis(fit)
        residual, effect = fit.residual * np.sqrt(fit.weight), np.einsum("rts,rs->rt", basis, self.values * fit.weight)
        size = np.sqrt((residual**2).sum(1) + (effect**2).sum(1) + 1e-9)[:, None]  # each row has one vote
        residual, effect = residual / size, effect / size
        level = (residual**2).sum() / fit.freedom.sum(1).mean().clip(1e-9)
        votes = np.column_stack([residual, effect * np.sqrt(level / (effect**2).sum(0).clip(1e-9))])
        wide = votes.shape[1] > len(votes)
        strengths, vectors = np.linalg.eigh(votes @ votes.T if wide else votes.T @ votes)
        if strengths[-1] <= level * (1 + np.sqrt(votes.shape[1] / len(votes))) ** 2:  # Marchenko and Pastur's edge
            return None
        leading = votes.T @ vectors[:, -1] if wide else vectors[:, -1]
        score = residual @ leading[: residual.shape[1]] * size[:, 0]
        score /= np.sqrt(np.mean(score**2))
        weight = fit.weight * score[:, None] / size**2
        whole = fit.residual + np.einsum("rts,rt->rs", basis, effect * size)
        return np.asarray((weight * whole).sum(0) / (score @ weight).clip(1e-300))

    def _step(self, design: Design, now: _Mixture) -> _Mixture:
        """One round of EM. Arrays of three axes are effect sizes by loading sizes by rows."""
        fit = self.fit(self.values, design, now.noise)
        weight, basis, factor = fit.weight, _tested_basis(fit), np.broadcast_to(now.factor, self.values.shape)
        y, f = fit.residual, self.fit(factor, design, now.noise).residual if now.factor.any() else factor
        z, h = (np.einsum("rts,rs->rt", basis, each * weight) for each in (self.values, factor))
        kept, tested = 1 / (1 + _EFFECTS), basis.any(2).sum(1)  # how much of an effect is noise
        yy, fy, ff = (
            (weight * a * b).sum(1) + kept * (c * d).sum(1) for a, b, c, d in ((y, y, z, z), (f, y, h, z), (f, f, h, h))
        )
        lean = now.leans * basis[:, -1].any(1)
        yy, fy = yy + kept * lean * (lean - 2 * z[:, -1]), fy - kept * lean * h[:, -1]
        doubt = _LOADINGS / (1 + _LOADINGS * ff)
        loading, df = doubt * fy, TAIL_DF + fit.freedom.sum(1) + tested
        left = TAIL_DF * now.scale + yy - loading * fy
        logs = np.log(now.effects * now.loadings * np.sqrt(kept**tested / (1 + _LOADINGS * ff))) - df / 2 * np.log(left)
        chance = np.exp(logs - (peak := logs.max((0, 1))))
        evidence = (
            peak + np.log(total := chance.sum((0, 1))) + (TAIL_DF * np.log(now.scale) - fit.log_determinant) / 2
        ).sum()
        chance /= total
        moments = np.array([chance * df / left * loading**power for power in range(3)])
        moments[2] += chance * doubt
        leans = (moments[0] * z[:, -1] - moments[1] * h[:, -1]).sum((1, 2)) / (moments[0].sum((1, 2)) + 1)
        leaning = (moments[1] * kept * lean).sum((0, 1))
        moments = np.array([(moments * kept**power).sum((1, 2))[:, :, None] for power in range(3)])
        (first, second), (first_z, second_z) = moments[:2, 1:]
        within = (weight * (first * y - second * f)).sum(0) / (weight * second).sum(0).clip(1e-300)
        # The factor moves along the tested columns as far as the effects of the rows that load on it say.
        columns = design.columns[:, -design.tested :]
        along = (basis * weight[:, None]) @ columns
        pull = np.einsum("rtc,rt->c", along, first_z * z - second_z * h) - leaning @ along[:, -1]
        between = np.linalg.lstsq(np.einsum("rtc,rtd,r->cd", along, along, second_z[:, 0]), pull)[0]
        # A scoring step for each library's noise, on what the mixture leaves of its residuals and of the effects.
        u, v = (np.einsum("rts,rt->rs", basis, each) for each in (z, h))
        squares = sum(
            moments[0, k] * a + moments[1, k] * b + moments[2, k] * c
            for k, (a, b, c) in enumerate(
                [(y * y, 2 * y * u, u * u), (-2 * y * f, -2 * (y * v + f * u), -2 * u * v), (f * f, 2 * f * v, v * v)]
            )
        )
        freedom = fit.freedom + (chance * kept).sum((0, 1))[:, None] * weight * (basis**2).sum(1)
        share = weight * self.extra * now.noise
        change = (share * (weight * squares - freedom)).sum(0) / ((share**2 * freedom).sum(0) + 1)
        shares = chance.mean(2, keepdims=True) + 1e-6
        return _Mixture(
            now.factor + _within(within, design) + columns @ between,
            (now.noise * np.exp(change.clip(-1, 1))).clip(1e-3),
            shares.sum(1, keepdims=True),
            shares.sum(0, keepdims=True),
            leans[:, None, None] * (_EFFECTS > 0),
            float(1 / moments[0, 0].mean()),
            float(evidence),
            float(np.mean((chance * loading**2 * ff * df / left).sum((0, 1)) > _CLEAR)),
        )


def _tested_basis(fit: Fit) -> np.ndarray:
    """The tested directions as values of the libraries, each of weighted length 1, or 0 where it is not estimable."""
    basis = fit.contrast / fit.weight.clip(1e-300)[:, None]
    return np.asarray(basis / np.sqrt((basis * fit.contrast).sum(2, keepdims=True)).clip(1e-300))


def _with_columns(design: Design, columns: list[np.ndarray]) -> Design:
    return replace(design, columns=np.column_stack([*columns, design.columns]))


def _within(factor: np.ndarray, design: Design) -> np.ndarray:
    return np.asarray(weighted_fit(factor[None], np.ones((1, len(factor))), design).residual[0])


def _removable(found: _Mixture, design: Design, side: np.ndarray) -> np.ndarray:
    """What the search for further factors can set aside without losing the tested effect."""
    return _within(found.factor, design) if _is_response(found, design, side) else found.factor


def _standardised(factor: np.ndarray) -> np.ndarray:
    """The sign is arbitrary. The first library lies below the mean."""
    centred = (factor - factor.mean()) / factor.std()
    return np.asarray(-centred if centred[0] > 0 else centred)


def _is_shared(factor: np.ndarray) -> bool:
    """One library that stands alone on its side of the rest is noisy, and weights deal with it."""
    distances = np.sort(factor - np.median(factor))
    return bool(max(-distances[1], distances[-2]) > SHARED * np.abs(distances).max())


def _is_response(found: _Mixture, design: Design, side: np.ndarray) -> bool:
    """Whether the factor is the tested effect itself, at a strength that differs between the libraries.

    It is if it sets the sides far apart, or differs between them by more than chance. Tight clusters that hold
    libraries of both sides are always batches.
    """
    factor = found.factor
    fit = weighted_fit(factor[None], np.ones((1, len(factor))), design)
    basis = _tested_basis(fit)[0]
    effect, residual = basis @ factor, fit.residual[0]
    chance = special.fdtrc(len(effect), design.df, np.mean(effect**2) * design.df / (residual @ residual + 1e-300))
    adjusted = residual + effect @ basis
    gaps = adjusted[side > 0, None] - adjusted[side < 0]
    gap = (gaps / (gaps.mean() + 1e-300)).min()
    if gap > APART[0]:  # removing such a factor costs every region most of its power, so it must move many
        return bool(gap > APART[1] or chance < RARE or found.moved < FEW)
    ordered = np.sort(adjusted)
    clusters = np.split(ordered, np.sort(np.argsort(np.diff(ordered))[-min(1 + len(factor) // 12, 4) :]) + 1)
    loose = sum(len(each) * each.var() for each in clusters) > FEW * adjusted @ adjusted
    return bool(loose and chance < RARE)
