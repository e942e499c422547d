"""The installer, the units and the collector on a real kernel, in an emulated guest."""
