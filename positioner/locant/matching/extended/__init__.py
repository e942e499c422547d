"""The default method. Only `build` and the modules that it imports need scipy."""
