"""Writing maps and scenes, whole or not at all."""
