"""Lines, languages and subwords."""
