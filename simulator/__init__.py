"""Pacing, the simulated user, the dialogue graph, prefixes and their policy, and scenes."""
