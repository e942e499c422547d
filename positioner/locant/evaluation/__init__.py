"""How well a method does on a survey."""
