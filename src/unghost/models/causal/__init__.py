"""Sampling from a local causal model."""
