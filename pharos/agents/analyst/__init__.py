"""ANALYST: reads the cases behind SENTINEL's candidates, decides what pages, and writes signals with their reasons."""
