"""Transformers that keep a pixel's place in its scene."""

__all__ = []
