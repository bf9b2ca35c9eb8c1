"""The one exception that users are meant to see."""


class VehdetError(Exception):
    """Bad input or a missing resource. The message is one line that names the cause and, if there is one, the cure."""
