"""What can be wrong with a handbook whose every rule can be read."""
