"""Embedding and entailment models, run once for each distinct input."""
