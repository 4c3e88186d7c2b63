"""The one way from a file to pixels."""

from tagwell.model.decode.decoder import VERSION, Decoder, Source, looks_like_photo, open_photo

__all__ = ["VERSION", "Decoder", "Source", "looks_like_photo", "open_photo"]
