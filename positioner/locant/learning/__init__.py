"""Learning from traffic: unlabelled scans keep a map right as its sources change."""
