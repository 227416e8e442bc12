"""What a model is taught from monolingual text."""
