"""Counting, finding and measuring a scene's materials."""

__all__ = []
