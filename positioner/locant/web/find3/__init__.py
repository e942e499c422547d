"""The calls that FIND3's Android app and command-line scanner make."""
