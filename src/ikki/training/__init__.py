"""The one trainer, with its optimisers and checkpoints."""
