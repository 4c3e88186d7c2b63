"""Tags as words: tag files, the vocabulary, and the text encoder that embeds both."""
