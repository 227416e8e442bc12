"""The recipe: its schema, its presets, and the plan that they resolve to."""
