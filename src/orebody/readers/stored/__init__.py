"""Reading a source a piece at a time, into shards on disk."""
