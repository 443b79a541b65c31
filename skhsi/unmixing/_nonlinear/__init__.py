"""Mixtures in which light meets more than one material."""
