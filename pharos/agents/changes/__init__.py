"""What changed: from the change log to the night's news, and to the totals that SENTINEL tests."""
