"""Handing tags and photos to other tools."""
