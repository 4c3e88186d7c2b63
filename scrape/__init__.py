"""From a URL to its images, their tags and a tally."""
