"""Classifiers that smooth the class maps of a spectral one."""
