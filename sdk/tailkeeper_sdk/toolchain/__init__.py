"""Compiles Anchor programs for SBPF v3 with upstream Rust and LLVM, which it installs on first use."""

from tailkeeper_sdk.toolchain.compiler import BuildFailed, build
from tailkeeper_sdk.toolchain.install import ToolchainUnavailable, cargo

__all__ = ["BuildFailed", "ToolchainUnavailable", "build", "cargo"]
