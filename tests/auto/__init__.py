"""The default oracle."""
