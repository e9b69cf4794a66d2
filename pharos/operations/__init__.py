"""Running an installation: its nightly job, checks, backups, replays and demo."""
