"""Sweeps: a grid of settings, packed into blocks, run, stored and ranked."""
