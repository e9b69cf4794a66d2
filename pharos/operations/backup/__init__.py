"""Backing a home up, restoring it, and moving it from one engine to the other."""
