"""The constants of ``AutoDetector``, which benchmarks/accuracy_detection.py varies."""

from typing import NamedTuple


class Constants(NamedTuple):
    """Sizes are in pixels."""

    #: The principal components that are kept. One more feature sums up the others.
    n_components: int = 15
    #: The leading components in which peaks and pits are measured.
    n_shape_components: int = 3
    #: The size at which a peak counts half: in a component, and in a map of evidence.
    component_size: float = 8
    object_size: float = 16
    #: Nothing this large is a peak.
    max_size: int = 48
    #: The deviation of the blur that joins an object's bright and dark parts.
    blur: float = 0.8
    #: The radii of the rings in which similar pixels are sought.
    radii: tuple[int, ...] = (3, 9, 18, 36)
    #: The weight of a target's match in the kept components, beside that in all bands.
    component_weight: float = 0.4
    #: The match, in deviations, from which being an anomaly adds less and less.
    clear_match: float = 3
    #: The most that it adds, in such matches, and the evidence that earns half of it.
    max_bonus: float = 2
    half_evidence: float = 5
