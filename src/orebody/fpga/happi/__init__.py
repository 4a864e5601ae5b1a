"""HAPPI: the systolic array with a trimming filter and a hash filter, for DHP."""
