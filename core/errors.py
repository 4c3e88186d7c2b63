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


class UnsupportedPhotoError(NotAPhotoError):
    """The file is an image, of a kind that tagwell does not read."""

    @classmethod
    def of(cls, kind: str) -> "UnsupportedPhotoError":
        return cls(f"the image is in an unsupported format ({kind}); save it as JPEG or PNG")


class PhotoTooLargeError(PhotoError):
    """The photo is past a limit."""


class RefusalError(TagwellError):
    """A request to the library is invalid, or conflicts with its state."""


class QueryError(RefusalError):
    def __init__(self, message: str, suggestions: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.suggestions = suggestions  # whole queries to try instead


class SimilarTagError(RefusalError):
    """A new tag's name is nearly that of a tag that there is."""

    def __init__(self, name: str, similar: str) -> None:
        super().__init__(f'There is a tag called {similar}. Use that, or confirm that "{name}" is another thing.')
        self.similar = similar


class NotFoundError(TagwellError):
    """A library has no such photo, tag or folder."""


class StorageError(TagwellError):
    """A disk, or a file of tagwell's on it, cannot be read or written."""
