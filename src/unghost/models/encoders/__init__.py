"""Small models that embed, compare, read and rank text, run once for each distinct input."""
