"""The Transformer, and the layers and losses that all models share."""
