"""The report on several runs: each later run against the first."""
