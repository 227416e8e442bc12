"""Bunsetsu: finding them, carrying them over to subwords, and reordering them."""
