"""The `locant` command. Commands import their libraries when run, so that --help stays quick."""

import click

from locant_common import __version__
from locant_common.options import Program


@click.group(cls=Program)
@click.version_option(__version__)
def main() -> None:
    """Wi-Fi fingerprint positioning."""
