"""The systolic tree: an FP-tree of a few items in hardware, under FP-Growth on the host."""
