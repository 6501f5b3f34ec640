"""Gold-free scores and feature vectors. A higher score is always more suspect."""
