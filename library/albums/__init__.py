"""Albums and favourites, and picking the best photos of a search for them."""
