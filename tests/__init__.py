"""The test suite. It is a package so that its files can share helpers."""
