"""What is learned from labels."""
