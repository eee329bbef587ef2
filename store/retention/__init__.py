"""What is kept and for how long: collection, pins, disk use and purging."""
