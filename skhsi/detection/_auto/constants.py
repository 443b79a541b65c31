"""The constants of ``AutoDetector``, which benchmarks/accuracy_detection.py varies."""

from typing import NamedTuple


class Constants(NamedTuple):
    """Sizes are in pixels."""

    #: The principal components that are kept. One more feature sums up the others.
    n_components: int = 15
    #: The leading components in which peaks and pits are measured.
    n_shape_components: int = 4
    #: The size at which a peak counts half: in a component, and in a map of evidence.
    component_size: float = 8
    object_size: float = 14
    #: Nothing this large is a peak.
    max_size: int = 48
    #: The deviation of the blur that joins an object's bright and dark parts.
    blur: float = 0.7
    #: The radii of the rings in which a pixel's likes are sought.
    radii: tuple[int, ...] = (3, 8, 20)
    #: Evidence counts little below this multiple of its 90th percentile.
    floor: float = 0.5
    #: The weight of a target's match in the kept components, beside that in all bands.
    coarse_weight: float = 0.5
    #: The most that being an anomaly adds to a target's score, in deviations.
    prior_weight: float = 4
    #: The product of the evidence at which half of that is added.
    even_odds: float = 10
