"""Actions with and without ids and features."""
