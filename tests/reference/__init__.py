"""Plain NumPy versions of what the fast code must compute."""
