"""Frequent itemset mining."""
