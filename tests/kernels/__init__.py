"""The stateless functions of `oraclecb.kernels`."""
