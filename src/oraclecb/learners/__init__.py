"""The learners. Their public home is the top-level package."""
