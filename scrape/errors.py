"""Why a URL gave nothing. Each message is a whole sentence."""

from tagwell.model import TagwellError


class FetchError(TagwellError):
    """The other server failed, or said no."""


class BadUrlError(FetchError):
    pass


class PrivateAddressError(FetchError):
    pass


class TooSlowError(FetchError):
    pass


class TooLargeError(FetchError):
    pass


class NotAPageError(FetchError):
    pass
