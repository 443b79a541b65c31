"""Reading scenes, labels and libraries, and writing maps."""
