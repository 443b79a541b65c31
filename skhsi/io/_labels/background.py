"""Which values of a label raster mean unlabelled."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NoReturn

import numpy as np

from skhsi.io._problems import warn
from skhsi.io._raster import Color

# How the usual names of the unlabelled class begin.
BLANK_NAME = re.compile(
    r"(?i)un(class|label|assign|known|defin|used)|no[ _-]?(data|class|label)|none$"
    r"|back|mask|void|ignore"
)
# What tools use for unlabelled pixels when their classes count from 0.
FILLS = (-1, -99, -128, -999, -9999, -32768, -(2**31), 255, 999, 9999, 32767, 65535)
# These also occur as classes, so they count as fill only if they cover most pixels.
RARE_FILLS = (99, 127, 254)
BLACK, WHITE = (0, 0, 0), (255, 255, 255)


@dataclass(frozen=True)
class Census:
    """What a label raster shows of its values."""

    origin: object
    #: The number of pixels that hold each value, and each no-data value.
    counts: Mapping[int, int]
    nodata: Mapping[float, int]
    names: Mapping[int, str]
    colors: Mapping[int, Color]

    @property
    def named(self) -> set[int]:
        """The values that the legend calls by more than their number."""
        return {
            value
            for value in self.counts
            if self.names.get(value, "") not in ("", f"{value}", f"Class {value}")
        }


def background_values(census: Census) -> set[int]:
    """Return the values that are no class, or raise if the raster leaves it open."""
    counts, names = census.counts, census.names
    named = census.named
    blanks = {v for v in named if v in (0, *FILLS) and BLANK_NAME.match(names[v])}
    suspects = {v for v in set(counts) - named if _looks_like_fill(v, census)}
    rest = {v: n for v, n in counts.items() if v not in suspects | blanks}
    n_suspect, n_zeros = sum(counts[v] for v in suspects), rest.get(0, 0)
    n_largest_class = max(rest.values(), default=0)

    # A legend that names the classes says what 0 is, even by leaving it out.
    if named - blanks or 0 in named or census.nodata.get(0):
        if n_suspect > sum(rest.values()) > 0:
            _refuse_to_guess(census, suspects)
        return blanks if 0 in named else {0, *blanks}

    # With no other candidate for the background, it is 0.
    n_fill = n_suspect + sum(census.nodata.values()) + sum(counts[v] for v in blanks)
    if not suspects and not (n_zeros and (n_fill or any(census.nodata))):
        return {0, *blanks}

    # Otherwise the other candidate must cover more than any class, and 0 must not.
    if suspects and (n_suspect <= n_largest_class or len(rest) < 2):
        _refuse_to_guess(census, suspects)
    if not n_fill:
        warn(
            f"{census.origin}: 0 is taken for unlabelled, although the file has "
            "another no-data value. If 0 is a class, pass unlabelled=[]."
        )
        return {0}
    if n_zeros == n_largest_class and n_zeros > min(n_fill, 0.75 * sum(rest.values())):
        _refuse_to_guess(census, suspects)
    meaning = " and ".join(map(str, sorted(suspects))) or "only no-data"
    zeros = ", and 0 for a class, so classes are numbered from 1" if n_zeros else ""
    warn(
        f"{census.origin}: {meaning} is taken for unlabelled{zeros}. Passing "
        "unlabelled= settles it."
    )
    return suspects | blanks


def _looks_like_fill(value: int, census: Census) -> bool:
    counts, colors = census.counts, census.colors
    if value not in FILLS:
        # A picture's palette may put its black or white ground at any index.
        is_ground = colors.get(value) in (BLACK, WHITE) and 0 in counts
        is_ground = is_ground and colors.get(0) not in (BLACK, WHITE)
        is_far = all(other < value / 2 for other in counts if other != value)
        is_ground |= value in RARE_FILLS and is_far
        return is_ground and 2 * counts[value] > sum(counts.values())
    below = sorted(other for other in counts if other < value)
    if value < 0 or 2 * counts[value] > sum(counts.values()):
        return True
    # The white of a mask is a class, and so is the last of evenly spread grey levels.
    steps = np.diff([*below, value])
    return below != [0] and (len(steps) < 2 or steps[-1] > steps[:-1].max() + 1)


def _refuse_to_guess(census: Census, suspects: set[int]) -> NoReturn:
    shown = sorted({0, *suspects} & set(census.counts))
    facts = [f"{census.counts[value]:,} pixels hold {value}" for value in shown]
    facts += [
        f"{n:,} the no-data value {value:g}" for value, n in census.nodata.items()
    ]
    raise ValueError(
        f"{census.origin} does not show which values are no class: {', '.join(facts)}. "
        f"Pass unlabelled= with one or a list, such as {shown}; or [] for none."
    )


def background_colors(census: Census) -> set[int]:
    """Return the ground of a picture whose values are colours, as 0xRRGGBB."""
    counts, is_transparent = census.counts, any(census.nodata.values())
    grounds = [color for color in (0, 0xFFFFFF) if color in counts]
    commonest = max(counts, key=counts.__getitem__)
    if not is_transparent and 2 * counts[commonest] > sum(counts.values()):
        ground, is_clear = commonest, commonest in grounds
    elif grounds:
        ground, is_clear = grounds[0], grounds == [0] and not is_transparent
    else:
        return set()
    if not is_clear:
        raise ValueError(
            f"{census.origin} does not show which colour is no class. Pass one, such "
            f"as unlabelled='#{ground:06x}'; or [] for none."
        )
    return {ground}
