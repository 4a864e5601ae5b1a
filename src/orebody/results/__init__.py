"""What the mining functions return."""
