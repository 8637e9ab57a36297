"""The results worker, a process that turns stored games into standings and ratings."""
