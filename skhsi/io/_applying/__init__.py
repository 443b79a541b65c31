"""Running a fitted model over a file, here or on a Dask cluster."""
