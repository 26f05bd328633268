"""A backtester for GAN-driven trading signals."""

__version__ = "0.1.0"
