"""Cover fractions, learned from mixtures of a library."""
