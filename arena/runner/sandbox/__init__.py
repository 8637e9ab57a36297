"""Running a stranger's command so that it can harm nothing, and can be frozen at any moment."""
