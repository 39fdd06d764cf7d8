"""Chat models: the tiers, what they are asked, and the checks on what they write."""
