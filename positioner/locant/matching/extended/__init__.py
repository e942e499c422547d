"""The default method. Only `building` and the modules that it imports need scipy."""
