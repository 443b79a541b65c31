"""Unmixers whose endmembers are the purest pixels."""
