"""The optional language model. It writes prose only, and never supplies a number, a tier or a recipient."""
