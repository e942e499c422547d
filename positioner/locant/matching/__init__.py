"""From one scan to one fix."""
