"""Statistics: numbers in, frozen dataclasses out. Nothing here calls a model or prints."""
