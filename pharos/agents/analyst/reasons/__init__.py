"""The sentences for and against a signal, each with its figures."""
