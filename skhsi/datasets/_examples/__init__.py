"""Simulated files of the kinds that users bring, on which the gallery runs."""
