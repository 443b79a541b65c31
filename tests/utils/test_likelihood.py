import numpy as np
import pytest
from scipy.special import logsumexp

from skhsi.utils.likelihood import BlurredSimplex
from skhsi.utils.moments import Moments


@pytest.mark.parametrize("n_vertices", [2, 3, 5])
def test_agrees_with_monte_carlo_integration(n_vertices):
    rng = np.random.default_rng(0)
    vertices, sigma = rng.uniform(size=(n_vertices, 30)), 0.1
    spectra = rng.normal(rng.dirichlet(np.ones(n_vertices), 3000) @ vertices, sigma)
    density = BlurredSimplex(vertices, Moments.of(spectra))

    draws = rng.dirichlet(np.ones(n_vertices), 8000) @ vertices
    squares = (spectra**2).sum(1)[:, None] - 2 * spectra @ draws.T + (draws**2).sum(1)
    integrals = logsumexp(-squares / (2 * sigma**2), axis=1) - np.log(len(draws))
    expected = integrals.mean() - 15 * np.log(2 * np.pi * sigma**2)
    assert density.log_densities(spectra).mean() == pytest.approx(expected, abs=0.04)


def test_each_face_weight_gives_a_density_that_integrates_to_one():
    rng = np.random.default_rng(0)
    vertices = np.eye(3, 10)
    spectra = rng.normal(rng.dirichlet(np.ones(3), 500) @ vertices, 0.05)
    moments = Moments.of(spectra)
    density = BlurredSimplex(vertices, moments)
    steps = np.arange(-1.2, 1.2, 0.01)
    plane = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    in_plane = density.log_densities_by_weight(density.centre + plane @ density.axes)
    across = -8 / 2 * np.log(2 * np.pi * density.across)
    assert np.exp(in_plane - across).sum(axis=1) * 0.01**2 == pytest.approx(1, abs=0.03)
