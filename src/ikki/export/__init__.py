"""Trained weights to int8 engine files."""
