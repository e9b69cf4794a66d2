"""The case model that every source is read into, and the types that describe a query about cases."""
