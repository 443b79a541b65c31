"""Measures of unmixing and classification, and scorers for searches."""

__all__ = []
