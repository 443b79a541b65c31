"""Classifiers of pixels."""

__all__ = []
