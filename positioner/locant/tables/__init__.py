"""Surveys and scans as files that people bring or take away."""
