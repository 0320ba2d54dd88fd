"""ProsocialDialog dialogues to profiles, and the personas that ship with Duress."""
