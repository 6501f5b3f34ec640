"""Find the hallucinations that consistency checks miss."""
