"""From folders to the library: scanning, reading each photo, and keeping what was read."""
