"""The classifier that needs no tuning."""
