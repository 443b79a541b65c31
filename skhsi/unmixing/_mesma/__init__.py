"""Multiple endmember spectral mixture analysis."""
