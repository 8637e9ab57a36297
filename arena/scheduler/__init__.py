"""Starting the games of running tournaments, playing them, and storing their results."""
