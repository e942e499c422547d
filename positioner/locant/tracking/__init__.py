"""From fixes over time to a steady place."""
