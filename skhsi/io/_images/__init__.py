"""Readers of general image formats."""
