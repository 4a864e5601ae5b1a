"""Where and how work runs: kernels, threads, memory and progress."""
