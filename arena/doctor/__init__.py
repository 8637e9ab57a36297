"""The checks of `arena doctor`, which look at a machine and its arena and change neither."""
