"""FP-Growth (Han, Pei and Yin, 2000): `tree` is the FP-tree, and `growth` mines it."""
