"""Classifiers that represent a pixel by training pixels."""
