"""The pages on which an author joins and looks after a bot. Each is made for one visitor."""
