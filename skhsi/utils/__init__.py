"""Array functions and kernels that several packages share. None knows a scene."""
