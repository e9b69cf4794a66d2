"""Selecting and counting cases whose flat columns are in memory, with text as dictionary codes."""
