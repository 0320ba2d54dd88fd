"""A hunt: a user who adapts to the chatbot, and the test of what that user finds."""
