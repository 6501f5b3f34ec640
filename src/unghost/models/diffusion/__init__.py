"""Sampling from masked diffusion models."""
