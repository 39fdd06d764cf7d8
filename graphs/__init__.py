"""Wiring, routing and drawing."""
