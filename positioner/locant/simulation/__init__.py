"""A simulated building, for the demo and for tests."""
