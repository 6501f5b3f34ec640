"""Arrays in, numbers out. Nothing here knows about text."""
