"""Filters that follow one device over time: its position, its room and its radio."""
