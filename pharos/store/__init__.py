"""Where cases, records and the audit log are kept."""
