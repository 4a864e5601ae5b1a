"""From files, frames, matrices and lists to baskets and tables."""
