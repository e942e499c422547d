"""`locant demo`."""

from typing import TYPE_CHECKING

import click

from locant.cli.options import MODE
from locant.cli.serve import DEFAULT_HTTP
from locant_common.options import broker_options
from locant_common.readings import Mode

if TYPE_CHECKING:
    from locant_common.broker import Broker

_ROW = "{:>5}  {:<27}  {:<27}  {:>7}  {:>7}  {:>10}"


@click.command()
@click.option("--seconds", type=click.FloatRange(2), help="Walk this long. Default: until Ctrl-C.")
@click.option(
    "--mode",
    type=MODE,
    default="mobile",
    help="mobile: a cart in an office. fixed: a phone in a home with three collectors.",
)
@click.option("--http", metavar="HOST:PORT|off", help="Where the web page listens.")
@broker_options(None)
def demo(seconds: float | None, mode: Mode, http: str | None, broker: "Broker | None") -> None:
    """Watch a simulated building, live through collector, broker and positioner."""
    import logging
    import math
    from statistics import fmean

    from locant_common.supervisor import Supervisor

    supervisor = Supervisor()

    logging.getLogger("locant_common.link").setLevel(logging.WARNING)

    from locant.demo.broker import LOOPBACK, free_port, start_broker
    from locant.demo.run import Demo
    from locant.demo.scene import Scene

    http = http or f"{LOOPBACK}:{free_port(int(DEFAULT_HTTP.rpartition(':')[2]))}"
    broker = broker or start_broker()
    click.echo(
        f"Surveying a simulated building. The broker is {broker}, the site 'demo'.", err=True
    )
    show = Demo(Scene(mode), broker, supervisor)
    errors_m: list[float] = []
    with show.running(http):
        if http.lower() != "off":
            click.echo(f"The live map is at http://{http}/ (Ctrl-C stops it)\n")
        click.echo(_ROW.format("time", "estimate", "truth", "error", "radius", "mean error"))
        for walked_s, position, true_m, true_room in show.results(seconds):
            truth = _place(*true_m, true_room)
            if position.x_m is None or position.y_m is None:
                click.echo(_ROW.format(f"{walked_s:.0f} s", position.state, truth, "", "", ""))
                continue
            errors_m.append(math.dist((position.x_m, position.y_m), true_m))
            figures = (errors_m[-1], position.radius_m, fmean(errors_m))
            estimate = _place(position.x_m, position.y_m, position.room)
            metres = ("" if each is None else f"{each:.1f} m" for each in figures)
            click.echo(_ROW.format(f"{walked_s:.0f} s", estimate, truth, *metres))
    if errors_m:
        click.echo(f"\nMean error {fmean(errors_m):.2f} m over {len(errors_m)} fixes (simulated).")
    elif not supervisor.stopping:
        raise click.ClickException("No position arrived. Try a longer --seconds.")


def _place(x_m: float, y_m: float, room: str | None) -> str:
    return f"({x_m:4.1f}, {y_m:4.1f}) {room or ''}"
