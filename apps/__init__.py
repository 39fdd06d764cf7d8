"""The command line, the HTTP service, the worker and evaluation."""
