"""Translating with a finished model folder."""
