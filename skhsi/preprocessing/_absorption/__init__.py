"""The position, depth and width of absorptions."""
