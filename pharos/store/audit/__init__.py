"""The hash-chained log of who did what, and when."""
