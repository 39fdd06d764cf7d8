"""Stripe as the billing system."""
