"""Helpers for compiled kernels. Importing this loads numba, so import it late."""
