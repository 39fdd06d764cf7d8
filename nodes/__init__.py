"""The ticket's state, one module for each node, and the replies."""
