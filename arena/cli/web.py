"""`arena web`."""

import typer

app = typer.Typer()
