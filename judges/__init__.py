"""Rubric scores, breakdown tags and the emotion of a turn."""
