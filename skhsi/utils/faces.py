"""Non-negative quadratic programmes so small that every face can be solved at once.

A face says which variables are held at zero, as the bits of an integer. On one face,
the free variables and the gradients of the held ones are affine in the linear term.
With those maps in a table, a round of block pivoting is one small product.
"""

import numpy as np

from skhsi.utils.arrays import Array
from skhsi.utils.compiled import kernel

# The table more than doubles with each variable. At this many it takes 5 MB.
MAX_VARIABLES = 12
# Block pivoting can cycle. Nearly all rows that settle do so within this many rounds.
MAX_ROUNDS = 8


@kernel
def face_maps(inverse: Array, constant: float) -> Array:
    """Return the ``(2ⁿ, n, n + 1)`` maps of ``[linear, 1]``, one for each face.

    With no variable held, the solution is ``inverse @ linear + constant``.
    """
    size = len(inverse)
    maps = np.empty((1 << size, size, size + 1))
    for i in range(size):
        for j in range(size + 1):
            maps[0, i, j] = inverse[i, j] if j < size else constant
    for held in range(size):
        for parent in range(1 << held):
            # To hold one more variable, add to its linear term the amount that brings
            # it to zero. That amount is its gradient.
            face, scale = parent | 1 << held, -1 / maps[parent, held, held]
            for i in range(size):
                slope = maps[parent, i, held] * scale
                for j in range(size + 1):
                    maps[face, i, j] = (
                        maps[parent, i, j] + slope * maps[parent, held, j]
                    )
            for j in range(size + 1):
                maps[face, held, j] = maps[parent, held, j] * scale
    return maps


@kernel
def solve_on_faces(maps: Array, linear: Array, solutions: Array) -> Array:
    """Write each row's solution, and return the rows that did not settle."""
    one, size = np.uint64(1), np.uint64(linear.shape[1])
    unsettled, n_unsettled = np.empty(len(linear), np.intp), 0
    for row in range(np.uint64(len(linear))):
        face = wrong = np.uint64(0)
        for _ in range(MAX_ROUNDS):
            wrong = np.uint64(0)
            for i in range(size):
                value = maps[face, i, size]
                for j in range(size):
                    value += maps[face, i, j] * linear[row, j]
                wrong |= np.uint64(not value >= 0) << i
                solutions[row, i] = value * np.float64(~face >> i & one)
            if not wrong:
                break
            face ^= wrong
        if wrong:
            unsettled[n_unsettled] = row
            n_unsettled += 1
    return unsettled[:n_unsettled]
