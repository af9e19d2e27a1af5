"""Designs, estimators, intervals and stopping. Arrays in, values out: no I/O.

docs/method.md states the equations that these modules follow.
"""
