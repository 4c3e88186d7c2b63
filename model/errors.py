"""The errors that a user can act on. Their text is shown as it is."""


class TagwellError(Exception):
    """Something is wrong with what the user gave or has. The message says what, and what to do."""


class PhotoError(TagwellError):
    """One photo cannot be read. The message leaves out its name, which the caller knows."""

    @property
    def sentence(self) -> str:
        text = str(self)
        return f"{text[0].upper()}{text[1:]}."


class NotAPhotoError(PhotoError):
    """The file is in no image format that tagwell reads."""


class PhotoTooLargeError(PhotoError):
    """The photo is past a limit."""
