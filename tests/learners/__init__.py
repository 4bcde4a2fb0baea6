"""The learners over policies."""
