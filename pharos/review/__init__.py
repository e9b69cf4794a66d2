"""What people do with signals."""
