"""The `locant-collector` command. Commands import what they need, so that --help stays quick."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from locant_common import __version__
from locant_common.errors import LocantError
from locant_common.options import Command, Program, broker_options, config_option, setting

if TYPE_CHECKING:
    from locant_collector.outlets import Outlet
    from locant_collector.settings import Settings
    from locant_collector.windows import Windower

_interface = setting(
    "--interface", metavar="IF", help="Adapter, by name or MAC.  [default: the only suitable one]"
)
_channel = setting(
    "--channel",
    type=int,
    multiple=True,
    help="Listen only here: a 2.4 or 5 GHz channel number, or MHz. May be repeated.",
)
_take_uplink = setting(
    "--take-uplink",
    is_flag=True,
    help="Allow monitor mode on an adapter that carries a connection, which ends it.",
)
_SETTINGS = (
    config_option,
    _interface,
    setting(
        "--mode",
        type=click.Choice(["mobile", "fixed"]),
        default="mobile",
        help="Ride along and hear access points, or stay put and hear enrolled devices.",
    ),
    setting(
        "--source",
        type=click.Choice(["auto", "monitor", "scan"]),
        default="auto",
        help="Monitor mode needs an adapter of its own. Scans can share the uplink's.",
    ),
    broker_options(None),
    setting("--site", default="home", metavar="SITE_NAME", help="Site, as named in the topics."),
    setting("--name", help="This collector's name.  [default: the host name]"),
    setting("--window", "window_s", default=1.0, metavar="S", help="Shortest window, in seconds."),
    setting("--mac", multiple=True, help="Enrol a device, in fixed mode. May be repeated."),
    _channel,
    _take_uplink,
)


def _settings(command: Command) -> Command:
    for option in reversed(_SETTINGS):
        command = option(command)
    return command


@click.group(cls=Program)
@click.version_option(__version__, prog_name="locant-collector")
def main() -> None:
    """Measure Wi-Fi signal strengths and send them to a locant positioner."""


@main.command()
@click.argument("capture", metavar="FILE|-")
@click.option(
    "--speed",
    type=float,
    metavar="X",
    help="Times real time; 0 is flat out.  [default: 1 for a file, 0 for stdin]",
)
@_settings
def replay(capture: str, speed: float | None, **values: Any) -> None:
    """Send windows from a pcap or pcapng capture.

    Without --broker, they are printed as JSON lines.
    """
    import signal
    from contextlib import closing

    from locant_collector.replay import Replay
    from locant_collector.settings import settings_from

    settings = settings_from(**values)
    if speed is None:
        speed = 0 if capture == "-" else 1
    if not speed >= 0:
        raise LocantError("--speed must be 0, for flat out, or more.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with closing(_outlet(settings, replay=True)) as outlet:
        tuned_mhz = settings.channels_mhz or None
        Replay(_windower(settings), outlet, settings.window_s, speed, tuned_mhz).run(capture)


@main.command()
@click.argument("capture", metavar="[FILE|-]", required=False)
@_interface
@_channel
@_take_uplink
@click.option("--seconds", default=10.0, show_default=True, help="How long to use an adapter.")
@click.option("--csv", "as_csv", is_flag=True, help="Print mac,frames,mean_dbm,is_ap.")
def listen(capture: str | None, seconds: float, as_csv: bool, **radio: Any) -> None:
    """Show who is heard, in a capture or on the air. Nothing is sent."""
    import logging

    from locant_collector.capture import read_capture
    from locant_collector.census import Census

    census = Census()
    try:
        if capture:
            for _, data in read_capture(capture):
                census.read(data)
    except (LocantError, KeyboardInterrupt):
        if census:
            click.echo("\n".join(census.csv() if as_csv else census.table()))
        raise
    click.echo("\n".join(census.csv() if as_csv else census.table()))
    if census.dropped_frames:
        logging.getLogger(__name__).warning(
            "Dropped %d frames: malformed, or with an impossible signal", census.dropped_frames
        )


def _outlet(settings: Settings, *, replay: bool) -> Outlet:
    from locant_collector.outlets import Printer, Publisher

    if settings.broker is None:
        return Printer()
    return Publisher(settings.broker, settings.topics, settings.name, settings.mode, replay=replay)


def _windower(settings: Settings) -> Windower:
    from locant_collector.windows import FixedWindower, MobileWindower

    return FixedWindower(settings.macs) if settings.mode == "fixed" else MobileWindower()
