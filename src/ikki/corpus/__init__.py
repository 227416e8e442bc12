"""Cleaning, storing and batching training text."""
