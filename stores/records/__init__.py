"""Billing records in and out of the embedded tables."""
