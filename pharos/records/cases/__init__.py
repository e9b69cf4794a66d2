"""The one case model that every source is read into, and the words for asking an engine about cases."""
