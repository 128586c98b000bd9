"""Refusing to run a change's code in a job that holds credentials.

To leave them out of the tests' environment is not enough: a test can read its parents' under
/proc, and git's settings in the checkout.
"""

import os

from sayso import process
from sayso.ci.event import on_github
from sayso.config import Config
from sayso.errors import UsageError
from sayso.git import Repository, without_git_variables


def refuse_credentials(repository: Repository, config: Config) -> None:
    names = without_git_variables(os.environ).keys() - process.project_environment().keys()
    names |= {reviewer.api_key_env for reviewer in config.reviewers if reviewer.api_key_env}
    if held := sorted(filter(os.environ.get, names)):
        raise UsageError(
            f"This job holds {', '.join(held)}, which the change's code could read. "
            "Give model keys to the review job alone, and the token to the report job."
        )
    # GitLab gives every job a token of its own, and writes it in the remote's address.
    if on_github(os.environ) and _keeps_a_token(repository):
        raise UsageError(
            "git's settings hold a token, which the change's code could read. "
            'Give actions/checkout "persist-credentials: false".'
        )


def _keeps_a_token(repository: Repository) -> bool:
    header = (r"^http\..*extraheader$", "^[Aa][Uu][Tt][Hh]")
    address = (r"^remote\..*\.url$", "^https?://[^/]*@")
    return any(repository.maybe("config", "--get-regexp", *each) for each in (header, address))
