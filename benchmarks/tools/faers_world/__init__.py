"""The parts of make_faers.py."""
