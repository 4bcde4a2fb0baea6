"""The policy classes."""
