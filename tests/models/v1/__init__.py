"""Files of format version 1."""
