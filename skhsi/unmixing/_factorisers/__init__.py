"""Unmixers that refine a start by constrained factorisation."""
