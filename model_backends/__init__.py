"""One small async chat interface and its back ends."""
