"""sayso: the verifier outside the loop. Its interface is the command line."""

__version__ = "0.1.0"
