"""What the collector and the positioner share: messages, topics, settings and the broker link."""

__version__ = "0.1.0"
