"""Mining baskets that are in shards on disk, on this machine's threads or on a cluster.

The search is split by rows, with Partition, where that works, and else by equivalence class.
"""
