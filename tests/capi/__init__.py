"""Compiled callers."""
