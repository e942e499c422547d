"""`/metrics`, for Prometheus. No label names a device or collector, so the series are few."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import get_args

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.responses import Response
from starlette.routing import Route

from locant.service.collectors import CollectorState
from locant.service.drops import Reason
from locant.service.service import Service
from locant.web.calls import route
from locant_common.messages import State


def metrics_route(service: Service) -> Route:
    registry = CollectorRegistry()
    registry.register(_Metrics(service))
    ProcessCollector(registry=registry)
    text = "text/plain; version=0.0.4"
    return route("GET", "/metrics", lambda _: Response(generate_latest(registry), media_type=text))


class _Metrics(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[Metric]:
        service, counter, gauge = self._service, CounterMetricFamily, GaugeMetricFamily
        health, connected = service.health(), service.broker_connected
        yield counter("locant_windows", "Windows accepted.", health.windows)
        yield counter("locant_positions", "Positions made.", health.positions)
        yield gauge("locant_broker_connected", "1 while the broker answers.", connected)
        yield gauge("locant_problem", "1 with no survey or no site file.", bool(health.problem))
        dropped = dict.fromkeys(get_args(Reason), 0) | health.dropped
        yield _split(counter, "locant_dropped", "Input thrown away.", "reason", dropped)
        devices = dict.fromkeys(get_args(State), 0) | health.devices
        yield _split(gauge, "locant_devices", "Devices.", "state", devices)
        states = Counter(collector.state for collector in health.collectors)
        collectors = {state: states[state] for state in get_args(CollectorState)}
        yield _split(gauge, "locant_collectors", "Collectors.", "state", collectors)
        maps = health.maps.values()
        changes = {
            "vanished": sum(len(each.vanished) for each in maps),
            "appeared": sum(len(each.appeared) for each in maps),
            "shifted": sum(len(each.shifted_db) for each in maps),
        }
        yield _split(gauge, "locant_changed_sources", "Since the survey.", "change", changes)


def _split(
    kind: type[CounterMetricFamily | GaugeMetricFamily],
    name: str,
    meaning: str,
    label: str,
    values: Mapping[str, int],
) -> Metric:
    family = kind(name, meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
