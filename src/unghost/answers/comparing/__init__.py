"""Whether two answers are the same, by their kind. Nothing here looks for an answer in a reply."""
