"""Every constant of ``AutoUnmixer``.

Other modules read them from here at each call, so that
``benchmarks/accuracy_auto_unmixer.py`` can move each one in turn.
"""

# --- What is searched ---
# The rows that are searched. Of any more, a sample.
MAX_SEARCHED = 2**16
# A sample would miss a small object, so this many of the most unusual rows join it.
N_RARE = 2048
# The fewest pixels that can be a material.
MIN_PATCH = 6
# The axes in which materials are sought, unless their number needs more. Fewer bands
# than this cannot show their own noise.
N_AXES = 12
# How often a mean is refined: over like neighbours, a cell's pixels or the pure ones.
N_PASSES = 4

# --- Noise and variation ---
# Noise can account for this many times its own variance.
NOISE_MARGIN = 3.0
# A variance that is this many times another, such as the next eigenvalue, is clearly
# larger. Such a drop between eigenvalues is called a cliff.
CLIFF = 7.5
# The mean squared angle, in rad², by which a material may vary and still be one.
VARIATION = 1.35e-3
# In a scene of low contrast, that is at most this share of the scene's own.
MAX_VARIATION_SHARE = 0.06

# --- The materials ---
# The clusters among which they are chosen. It also scales the number of points that
# are searched for the gap around a patch, and that a simplex is fitted to.
N_CELLS = 128
# A pixel's weight grows with its power, and levels off at this many times the mean.
GLARE = 3.0
# A patch is a tight cluster: to hold twice its pixels takes this many times its radius.
ISOLATION = 3.6
# However small it is, a patch weighs this share of the scene.
PATCH_WEIGHT = 0.5
# A pure pixel's squared angle from the purest is at most this many typical misfits.
PURE_REACH = 10.0
# The scene lacks pure pixels if ``extrapolation.spill`` is over this.
MAX_SPILL = 0.6
