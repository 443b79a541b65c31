import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import multivariate_t

from skhsi.utils import variability
from skhsi.utils.likelihood import BlurredSimplex
from skhsi.utils.moments import Moments
from skhsi.utils.variability import log_likelihood, whiteness


def varying_scene(rng, n_pixels=1500):
    """Return pure and mixed pixels of three materials that vary in six ways."""
    endmembers = rng.uniform(0.2, 1, (3, 40))
    abundances = rng.dirichlet(np.full(3, 0.1), n_pixels)
    ways = rng.normal(size=(6, 40)) * 0.02 * 0.7 ** np.arange(6)[:, None]
    varied = abundances + rng.normal(0, 0.03, abundances.shape)
    spectra = varied @ endmembers + rng.normal(size=(n_pixels, 6)) @ ways
    return endmembers, rng.normal(spectra * rng.uniform(0.7, 1.3, (n_pixels, 1)), 1e-3)


@pytest.mark.parametrize("n_pixels", [60, 3000])
@pytest.mark.parametrize("n_noisy", [5, 100])
def test_whiteness_is_the_share_of_axes_that_hold_noise(n_pixels, n_noisy):
    noise = np.random.default_rng(0).normal(size=(n_pixels, 100))
    noise[:, n_noisy:] = 0
    variances = np.linalg.eigvalsh(np.cov(noise.T))
    assert whiteness(variances, n_pixels - 1) == pytest.approx(n_noisy / 100, rel=0.1)


def test_the_fitted_materials_reach_the_likelihood_of_the_true_mixture():
    rng = np.random.default_rng(0)
    parts = [
        multivariate_t(centre, spread, df=variability.T_DEGREES, seed=rng)
        for centre, spread in [([0, 0, 0], 0.01), ([2, 0, 1], 0.09), ([1, 1, 1], 1.0)]
    ]
    shares = [0.5, 0.2, 0.3]
    points = np.vstack(
        [p.rvs(int(4000 * s)) for p, s in zip(parts, shares, strict=True)]
    )
    densities = np.column_stack([part.logpdf(points) for part in parts])
    squares = np.column_stack([((points - p.loc) ** 2).sum(axis=1) for p in parts[:2]])
    fitted = variability._fit_materials(densities[:, 2].copy(), squares, 3, 1e-9)
    assert fitted == pytest.approx(logsumexp(densities, 1, shares).mean(), abs=0.005)


def test_white_noise_gets_the_plain_likelihood():
    rng = np.random.default_rng(0)
    endmembers = rng.uniform(size=(3, 40))
    spectra = rng.normal(rng.dirichlet(np.ones(3), 500) @ endmembers, 0.01)
    plain = BlurredSimplex(endmembers, Moments.of(spectra)).log_densities(spectra)
    assert log_likelihood(spectra, endmembers) == plain.mean()


def test_where_materials_vary_their_centres_beat_their_extremes():
    rng = np.random.default_rng(0)
    endmembers, spectra = varying_scene(rng)
    extreme, inner = (
        (1 + t) * endmembers - t * endmembers.mean(0) for t in (0.2, -0.2)
    )
    wrong = rng.uniform(0.2, 1, (5, 40))
    scores = [log_likelihood(spectra, e) for e in (endmembers, extreme, inner, wrong)]
    assert scores[0] > max(scores[1:]) + 0.5
    assert scores[3] < min(scores[:3]) - 20


def test_a_small_material_outweighs_a_variant_of_a_large_one():
    rng = np.random.default_rng(0)
    endmembers, spectra = varying_scene(rng, 3000)
    small, variant = rng.uniform(0.2, 1, 40), endmembers[0] * np.linspace(0.9, 1.1, 40)
    spectra[:12] = rng.normal(small, 0.01, (12, 40))
    spectra[12:400] = rng.normal(variant, 0.01, (388, 40))
    with_small, with_variant = (
        log_likelihood(spectra, np.vstack([endmembers, last]))
        for last in (small, variant)
    )
    assert with_small > with_variant


def test_a_change_of_units_shifts_it_as_it_does_a_density():
    endmembers, spectra = varying_scene(np.random.default_rng(0), 300)
    for vertices in (endmembers, np.vstack([endmembers, np.zeros(40)])):
        expected = log_likelihood(spectra, vertices) - 40 * np.log(1e4)
        assert log_likelihood(1e4 * spectra, 1e4 * vertices) == pytest.approx(expected)
