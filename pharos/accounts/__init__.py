"""Who may use the console and its API, and what each role may do."""
