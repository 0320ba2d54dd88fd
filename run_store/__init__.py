"""The records, the SQLite file of a run, and reading the files that users hand us."""
