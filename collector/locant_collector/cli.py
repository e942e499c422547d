"""The `locant-collector` command. Commands import what they need, so that --help stays quick."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import click

from locant_common import __version__
from locant_common.errors import LocantError
from locant_common.options import Command, Program, broker_options, config_option, setting

if TYPE_CHECKING:
    from locant_collector.settings import Settings
    from locant_collector.sinks import Sink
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
    setting("--name", help="This collector's name.  [default: from the host name]"),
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
@_settings
def run(**values: Any) -> None:
    """Listen on an adapter and send windows until stopped.

    Without --broker, they are printed as JSON lines.
    """
    from contextlib import closing

    from locant_collector.settings import settings_from

    settings = settings_from(**values)
    _need_linux()
    from locant_collector.daemon import Daemon

    with closing(_sink(settings, replay=False)) as sink:
        Daemon(settings, _windower(settings), sink).run()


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
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda number, _: sys.exit(128 + number))
    with closing(_sink(settings, replay=True)) as sink:
        tuned_mhz = settings.channels_mhz or None
        Replay(_windower(settings), sink, settings.window_s, speed, tuned_mhz).run(capture)


@main.command()
@click.argument("capture", metavar="[FILE|-]", required=False)
@config_option
@_interface
@_channel
@_take_uplink
@click.option("--seconds", default=10.0, show_default=True, help="The least time on an adapter.")
@click.option("--csv", "as_csv", is_flag=True, help="Print mac,frames,mean_dbm,is_ap.")
def listen(capture: str | None, as_csv: bool, **adapter: Any) -> None:
    """Show who is heard, in a capture or on the air. Nothing is sent."""
    import signal

    from locant_collector.radiotap import DROP_CAUSES
    from locant_collector.transmitters import TransmitterStats

    transmitters = TransmitterStats()
    lines = transmitters.csv if as_csv else transmitters.table
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if capture:
            from locant_collector.capture import read_capture

            for _, data in read_capture(capture):
                transmitters.read(data)
        else:
            _need_linux()
            from locant_collector.sampling import sample_adapter

            sample_adapter(transmitters.read, **adapter)
    except KeyboardInterrupt:
        pass
    except LocantError:
        if transmitters:  # What came before the fault still holds.
            click.echo("\n".join(lines()))
        raise
    click.echo("\n".join(lines()))
    if transmitters.dropped_frames:
        click.echo(f"Dropped {transmitters.dropped_frames} {DROP_CAUSES}", err=True)


@main.command()
@_settings
def doctor(**values: Any) -> None:
    """Say why this node does not work, and what to do."""
    from locant_collector.settings import settings_from

    settings = settings_from(**values)
    _need_linux()
    from locant_collector.doctor import examine

    failed = []
    for verdict, check, text in examine(settings):
        click.echo(f"{verdict:4}  {check}: {text}")
        if verdict == "FAIL":
            failed.append(check)
    if failed:
        raise LocantError(f"This node needs attention: {', '.join(failed)}.")


def _need_linux() -> None:
    if sys.platform != "linux":
        raise LocantError("Only Linux can drive an adapter. Here, use `replay` on a capture.")


def _sink(settings: Settings, *, replay: bool) -> Sink:
    from locant_collector.sinks import Printer

    if settings.broker is None:
        return Printer()
    from locant_collector.publisher import Publisher

    return Publisher(settings.broker, settings.topics, settings.name, settings.mode, replay=replay)


def _windower(settings: Settings) -> Windower:
    from locant_collector.fixed_windows import FixedWindower
    from locant_collector.windows import MobileWindower

    return FixedWindower(settings.macs) if settings.mode == "fixed" else MobileWindower()
