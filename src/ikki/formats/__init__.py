"""File formats that hold translations."""
