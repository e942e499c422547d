"""What a site is made of: scans, rooms and plans. Plain data, with no I/O."""
