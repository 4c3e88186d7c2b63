"""The owner's tags and answers, and learning from them."""
