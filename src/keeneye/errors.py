"""The exceptions that keeneye raises. Each message names the input and the cause."""


class KeeneyeError(Exception):
    """Something that the user can put right; the command prints it without a traceback."""


class SettingError(KeeneyeError, ValueError):
    """An argument or option has a value that cannot be used."""


class MediaError(KeeneyeError, ValueError):
    """A picture or video cannot be read."""


class LabelError(KeeneyeError, ValueError):
    """Labels cannot be read or used."""


class ModelError(KeeneyeError, ValueError):
    """A model or checkpoint is missing, damaged, foreign or too new."""


class OutputError(KeeneyeError):
    """An output cannot be written, or writing it would destroy an input."""


class MissingExtraError(KeeneyeError, ImportError):
    """A feature needs an optional library that is not installed."""
