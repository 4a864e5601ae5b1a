"""Lanes that AND and count tiles of the items' bit vectors: the survey's future work."""
