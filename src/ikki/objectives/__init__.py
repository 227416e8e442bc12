"""Pre-training objectives, one module each, and their mixes."""
