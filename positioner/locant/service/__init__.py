"""The positioner daemon: windows in, positions out."""
