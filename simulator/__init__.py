"""Pacing, the simulated user and the dialogue graph."""
