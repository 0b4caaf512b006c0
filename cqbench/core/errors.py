"""The errors that reach a user as one message, without a traceback."""


class CqbenchError(Exception):
    """Something that the user can put right; the message says how."""


class InputError(CqbenchError):
    """A file or an option cannot be used as given. Nothing was written."""


class ToolError(CqbenchError):
    """An analyzer or the cluster could not be set up or started."""
