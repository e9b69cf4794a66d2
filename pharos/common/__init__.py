"""Plumbing that knows nothing of pharmacovigilance."""
