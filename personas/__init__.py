"""Who speaks: personas, characters and questions, shipped, read from a file or built."""
