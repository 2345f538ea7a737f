"""Jobs for historical entity taggers: corpora, the shipped models, and experiments."""

from pathlib import Path

MANIFEST = Path(__file__).with_name("sources.toml")
