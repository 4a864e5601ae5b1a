"""SPRINT with its attribute lists in files: past memory, and on any executor's workers."""
