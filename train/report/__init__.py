"""What a model learned, and what to do next: as figures, and as a page."""
