"""The `policies/` folder: reading its documents, noticing edits, and searching them."""
