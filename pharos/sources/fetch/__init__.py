"""Bringing in what is new: FDA's downloads, and the team's inbox."""
