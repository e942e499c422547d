"""`locant demo`: a simulated building, live through the real collector and positioner."""
