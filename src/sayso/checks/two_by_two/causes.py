"""Why a test failed, from the runner's words."""

from sayso.runners.failures import is_a_deprecation, is_about_a_call

__all__ = ["is_a_deprecation", "is_about_a_call"]
