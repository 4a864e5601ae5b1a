"""The front door: check the arguments, then pick a reader and an algorithm."""
