"""Plain array functions and compiled kernels. Nothing here knows an estimator."""
