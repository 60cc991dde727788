"""A simulated study with invented pathways and planted source genes."""
