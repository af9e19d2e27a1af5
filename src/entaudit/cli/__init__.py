"""Thin commands: parse, call, print. Heavy modules are imported inside each command."""
