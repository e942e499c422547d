"""Command-line parts that both programs use. It imports little, so that --help stays quick."""

import functools
from collections.abc import Callable
from typing import Any

import click

from locant_common.errors import LocantError
from locant_common.text import printable

Command = Callable[..., Any]

LOCAL_BROKER_URL = "mqtt://127.0.0.1:1883"


class Program(click.Group):
    """Logs to stderr, and shows a user's error as one message with no traceback."""

    def __init__(self, *arguments: Any, **details: Any) -> None:
        super().__init__(*arguments, **details)
        levels = click.Choice(["debug", "info", "warning", "error"], case_sensitive=False)
        setting("--log", type=levels, default="info", help="How much to log.")(self)

    def invoke(self, ctx: click.Context) -> Any:
        import logging

        class Formatter(logging.Formatter):
            def formatMessage(self, record: logging.LogRecord) -> str:
                return printable(f"{record.levelname} {record.message}")

        (handler := logging.StreamHandler()).setFormatter(Formatter())
        logging.basicConfig(handlers=[handler])
        level = ctx.params.pop("log").upper()
        for package in ("locant", "locant_collector", "locant_common"):
            logging.getLogger(package).setLevel(level)
        try:
            return super().invoke(ctx)
        except LocantError as error:
            raise click.ClickException(str(error)) from error
        except BrokenPipeError:
            raise  # click ends quietly on this one.
        except OSError as error:
            where = printable(f"{error.filename}: ") if error.filename else ""
            raise click.ClickException(f"{where}{error.strerror or error}.") from error


def setting(*flags: str, **details: Any) -> Callable[[Command], Command]:
    """An option that LOCANT_<FLAG> or the TOML key <flag> can also set."""
    variable = "LOCANT_" + _key(flags[0]).upper()
    defaults = {"envvar": variable, "show_envvar": True, "show_default": True}
    return click.option(*flags, **{**defaults, **details})


def config_option(command: Command) -> Command:
    """Add --config, whose keys are the command's long flags."""
    return setting(
        "--config",
        type=click.Path(exists=True, dir_okay=False),
        is_eager=True,
        expose_value=False,
        callback=_load_config,
        help="TOML file of settings, named like these flags.",
    )(command)


def broker_options(default_url: str | None) -> Callable[[Command], Command]:
    """Add the broker's settings, and pass them on as `broker`: a Broker, or None with no URL."""

    def decorate(command: Command) -> Command:
        @setting("--broker", default=default_url, metavar="URL", help="mqtt[s]://host:port")
        @setting("--username", help="User name at the broker.")
        @setting("--password-file", metavar="FILE", help="File that holds the broker password.")
        @setting(
            "--ca-file", metavar="FILE", help="Authority that signed the broker's certificate."
        )
        @functools.wraps(command)
        def wrapper(
            broker: str | None,
            username: str | None,
            password_file: str | None,
            ca_file: str | None,
            **others: Any,
        ) -> Any:
            from pathlib import Path

            from locant_common.broker import broker_from

            files = [Path(name) if name else None for name in (password_file, ca_file)]
            address = broker_from(broker, username, *files) if broker else None
            return command(broker=address, **others)

        return wrapper

    return decorate


def _key(flag: str) -> str:
    return flag.split("/")[0].lstrip("-").replace("-", "_").lower()


def _load_config(ctx: click.Context, _: click.Parameter, path: str | None) -> None:
    if path is None:
        return
    import tomllib
    from pathlib import Path

    try:
        values = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise LocantError(f"{path} is not valid TOML: {error}.") from error
    ours, known = _settings(ctx.command), _settings(ctx.find_root().command)
    known.pop("log", None)  # It is taken before any file is read.
    ctx.default_map = {}
    for key, value in values.items():
        if _key(key) not in known:
            names = ", ".join(sorted(known))
            raise LocantError(f"{path} has the unknown setting {key!r}. Use one of: {names}.")
        # One file serves all of a program's commands, so each takes only its own keys.
        if (option := ours.get(_key(key))) and option.name:
            # As text, a value of the wrong type gets the same message as a wrong flag.
            if _key(key) in map(_key, option.secondary_opts) and isinstance(value, bool):
                value = not value
            items = [str(item) for item in value] if isinstance(value, list) else [str(value)]
            ctx.default_map[option.name] = items if option.multiple else " ".join(items)


def _settings(command: click.Command) -> dict[str, click.Option]:
    """The settings of a command and of those under it, by key."""
    found = {
        _key(flag): option
        for option in command.params
        if isinstance(option, click.Option) and option.envvar and option.expose_value
        for flag in option.opts + option.secondary_opts
    }
    for each in command.commands.values() if isinstance(command, click.Group) else ():
        found.update(_settings(each))
    return found
