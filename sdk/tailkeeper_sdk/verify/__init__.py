"""Checks a coin's decision log against the chain, trusting only the RPC."""

from tailkeeper_sdk.verify.report import Finding, Report
from tailkeeper_sdk.verify.run import verify

__all__ = ["Finding", "Report", "verify"]
