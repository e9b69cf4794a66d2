"""SENTINEL: finds the series of cases that chance does not explain."""
