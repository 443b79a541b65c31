"""The unmixer that needs no tuning."""
