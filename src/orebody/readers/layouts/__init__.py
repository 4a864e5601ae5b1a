"""One module for each way of keeping baskets in rows and columns."""
