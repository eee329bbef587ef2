"""What our own snapshots show."""
