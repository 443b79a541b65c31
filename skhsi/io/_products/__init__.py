"""Readers of sensors' products, as their makers deliver them."""
