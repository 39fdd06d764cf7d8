"""The nodes of an investigation, and its place in a ticket."""
