"""The one exception that users are meant to see."""


class IkkiError(ValueError):
    """A fault that the user can mend. The message names the cause and, where it can, the remedy."""
