"""Unmixing with a few spectra of a large library."""
