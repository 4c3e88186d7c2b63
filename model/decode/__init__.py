"""The one way from a file to pixels."""

from tagwell.model.decode.decoder import VERSION, Decoder, Source, looks_like_photo, open_photo, starts_as_photo
from tagwell.model.decode.standard import stated_size

__all__ = ["VERSION", "Decoder", "Source", "looks_like_photo", "open_photo", "starts_as_photo", "stated_size"]
