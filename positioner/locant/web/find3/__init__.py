"""The calls that FIND3's Android app, command-line scanner and ESP client make."""
