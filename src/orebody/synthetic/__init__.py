"""The classic benchmark generators."""
