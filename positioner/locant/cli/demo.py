"""`locant demo`."""

from typing import TYPE_CHECKING

import click

from locant.cli.options import MODE
from locant.cli.serve import DEFAULT_HTTP
from locant_common.options import broker_options
from locant_common.readings import Mode

if TYPE_CHECKING:
    from locant_common.broker import Broker


@click.command()
@click.option("--seconds", type=click.FloatRange(2), help="Walk this long. Default: until Ctrl-C.")
@click.option(
    "--mode",
    type=MODE,
    default="mobile",
    help="mobile: a cart in an office. fixed: a phone in a home with three collectors.",
)
@click.option("--no-survey", is_flag=True, help="Start from the sources' positions alone.")
@click.option(
    "--turnover", is_flag=True, help="Replace every access point, four a minute, as locant learns."
)
@click.option("--http", metavar="HOST:PORT|off", help="Where the web page listens.")
@broker_options(None)
def demo(
    seconds: float | None,
    mode: Mode,
    no_survey: bool,
    turnover: bool,
    http: str | None,
    broker: "Broker | None",
) -> None:
    """Watch a simulated building, live through collector, broker and positioner."""
    import logging
    from statistics import fmean

    from locant_common.supervisor import Supervisor

    if turnover and mode == "fixed":
        raise click.UsageError("--turnover replaces the office's access points. Leave out --mode.")
    supervisor = Supervisor()

    logging.getLogger("locant_common.link").setLevel(logging.WARNING)

    from locant.demo.broker import LOOPBACK, free_port, start_broker
    from locant.demo.run import Demo
    from locant.demo.scene import Scene
    from locant.demo.tables import fix_rows, turnover_rows

    http = http or f"{LOOPBACK}:{free_port(int(DEFAULT_HTTP.rpartition(':')[2]))}"
    broker = broker or start_broker()
    start = "Placing the sources of" if no_survey else "Surveying"
    click.echo(f"{start} a simulated building. The broker is {broker}, the site 'demo'.", err=True)
    scene = Scene(mode, turnover=turnover)
    show = Demo(scene, broker, supervisor)
    with show.running(http, survey=not no_survey):
        if http.lower() != "off":
            click.echo(f"The live map is at http://{http}/ (Ctrl-C stops it)\n")
        results = show.results(seconds)
        for row in turnover_rows(results, scene.replacements) if turnover else fix_rows(results):
            click.echo(row)
    if errors_m := show.errors_m:
        click.echo(f"\nMean error {fmean(errors_m):.2f} m over {len(errors_m)} fixes (simulated).")
    elif not supervisor.stopping:
        raise click.ClickException("No position arrived. Try a longer --seconds.")
