"""The suffixes of the files that training writes. It imports nothing, since `tagwell --help` needs it."""

CHECKPOINT_SUFFIXES = (".pth", ".pt")
PAGE_SUFFIXES = (".html", ".htm")
