"""The unmixer that needs no tuning. ``materials.find_materials`` runs its steps.

1. ``searched`` samples the rows and leaves out the faulty ones.
2. ``exact`` tests whether they are linear mixtures plus noise, and if so counts the
   materials and picks the most extreme pixels.
3. Otherwise the materials vary. ``cells`` clusters the pixels' directions, and
   ``selection`` picks the clusters whose mixtures best explain the others.
4. ``pure_pixels`` averages the pixels that are pure in each pick.
5. ``extrapolation`` widens the simplex if many pixels still lie outside it.

Steps 2 to 5 work in the coordinates of ``space``.
"""
