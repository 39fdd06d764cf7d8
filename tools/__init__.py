"""Typed tools, the registry of actions, and the gate that every write passes."""
