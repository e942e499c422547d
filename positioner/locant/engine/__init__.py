"""The engine, which every interface calls to turn a device's scans into fixes."""
