"""The process's own counters and gauges. `/metrics` serves whatever is registered here."""

from prometheus_client import CollectorRegistry

REGISTRY = CollectorRegistry()
