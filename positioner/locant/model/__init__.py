"""The signal model, and how it is fitted to a survey. docs/model.md has the equations.

`constants`, `places`, `signal_model` and `scorer` need only numpy, so a stored map opens quickly.
"""
