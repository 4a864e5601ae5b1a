"""Association rules: generation and measures."""
