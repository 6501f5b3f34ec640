"""Text to meaning: words, status, span, grade, cluster and state."""
