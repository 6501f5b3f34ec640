"""Outside knowledge: statements in, evidence out."""
