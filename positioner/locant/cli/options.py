"""Arguments and options that several commands share."""

from pathlib import Path

import click

from locant.matching.names import DEFAULT_METHOD, METHODS
from locant_common.options import LOCAL_BROKER_URL, Command, broker_options, config_option, setting

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)
MODE = click.Choice(["mobile", "fixed"], case_sensitive=False)

site_argument = click.argument("site_path", metavar="SITE", type=FILE)
new_site_argument = click.argument("site_path", metavar="SITE", type=NEW_FILE)
mode_option = click.option("--mode", type=MODE, help="Which survey, where a site has both.")
method_option = setting(
    "--method",
    type=click.Choice(METHODS, case_sensitive=False),
    default=DEFAULT_METHOD,
    help="How scans are matched.",
)


def online_options(command: Command) -> Command:
    """The broker, the site's name there, and a config file that can hold both."""
    name = setting(
        "--site", "--name", "site_name", default="home", help="The site's name in topics."
    )
    return config_option(name(broker_options(LOCAL_BROKER_URL)(command)))
