"""Measure how accurate entity links are, for the least expert time."""
