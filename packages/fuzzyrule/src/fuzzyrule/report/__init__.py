"""A model shown to people: plots, and one page that holds them."""
