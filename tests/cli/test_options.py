"""What every command does with its options."""

import typer

from arena.cli.commands import app


def commands(group):
    for each in group.commands.values():
        yield from commands(each) if hasattr(each, "commands") else [each.load()]


def test_no_command_drops_one_of_two_values_in_silence(capsys):
    refused = set()
    for command in commands(typer.main.get_command(app)):
        for option in command.params:
            if option.param_type_name == "option" and not (option.multiple or option.is_flag):
                flag, error = option.opts[0], ""
                try:
                    command.make_context("arena", [flag, "1", f"{flag}=2"])
                except typer.TyperException as refusal:
                    error = refusal.format_message()
                assert f"{flag} takes one value" in error + capsys.readouterr().err
                refused |= {flag} if "takes one value" in error else set()
    assert refused >= {"--gauntlet", "--bots", "--tag"} and "--port" not in refused


def test_a_value_may_be_repeated_and_a_list_extended(capsys):
    command = typer.main.get_command(app).commands["bot"].commands["import"]
    args = ["class.csv", "--tag=a", "--tag=b", "--encoding=gbk", "--encoding=gbk"]
    given = command.make_context("arena", args).params
    assert (list(given["tag"]), given["encoding"]) == (["a", "b"], "gbk")
    assert not capsys.readouterr().err
