"""What the nodes ask a chat model, when there is one and the local tier is unsure."""
