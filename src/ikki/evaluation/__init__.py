"""Quality scores and the speed benchmark."""
