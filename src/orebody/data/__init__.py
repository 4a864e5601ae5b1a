"""Plain records of arrays, and errors. No algorithms."""
