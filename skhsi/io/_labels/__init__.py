"""Labels and samples, from rasters, vectors and regions of interest."""
