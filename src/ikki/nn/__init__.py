"""The Transformer, the two one-pass students and their losses."""
