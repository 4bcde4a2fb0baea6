"""The adapters, inside the real libraries."""
