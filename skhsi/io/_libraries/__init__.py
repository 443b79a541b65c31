"""Spectral libraries, with a file for each format."""
