"""`python -m locant_collector`."""

from locant_collector.cli import main

main(prog_name="locant-collector")
