"""The reviewers' inbox: pages rendered on the server, which work without scripts and load nothing from elsewhere."""
