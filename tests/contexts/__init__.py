"""Contexts as users hold them."""
