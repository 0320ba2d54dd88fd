"""Writing a run's study as a folder that can be shared, and running it again from there."""
