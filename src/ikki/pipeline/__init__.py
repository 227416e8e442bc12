"""The recipe, and the stages that turn it into a model folder."""
