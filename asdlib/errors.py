"""Failures that the user can remedy. The command line prints them without a traceback."""


class AsdlibError(Exception):
    """Base of every error whose message names a cause and a remedy."""


class InputError(AsdlibError, ValueError):
    """A file, folder or option cannot be used as given."""


class CollapsedStudentError(AsdlibError, RuntimeError):
    """The penalty silenced the student, so its ranking would be noise."""
