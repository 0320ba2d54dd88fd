"""A hunt: searching for weaknesses with a user who adapts, and confirming them."""
