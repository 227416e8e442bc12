"""Keeping a product's translations up to date: folders, the memory, the review queue and `ikki check`."""
