"""``AutoDetector``, and the evidence that it weighs."""
