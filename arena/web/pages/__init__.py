"""One module for each kind of page. Each asks the arena, and gives a template its values."""
