"""The sentences for and against a signal. Each one's `figures` hold whatever it names."""
