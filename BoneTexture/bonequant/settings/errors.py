"""The errors that users see, as one message with no traceback."""


class BoneQuantError(Exception):
    """Base of every error whose message is meant for the user."""


class InputError(BoneQuantError, ValueError):
    """A file, value or setting cannot be used. The message names the cause and the remedy."""


class FileInUse(InputError):
    """Another program has the file open, so that it cannot be replaced."""


class MissingPackage(BoneQuantError):
    """A package that this step needs is absent or fails to load."""


class Cancelled(BoneQuantError):
    """The user stopped the job."""
