"""Frameworks. A new one is a file here and a line in `FRAMEWORKS`."""

from sayso.checks.app.base import Framework
from sayso.checks.app.frameworks.console_scripts import ConsoleScripts
from sayso.checks.app.frameworks.django import Django
from sayso.checks.app.frameworks.express import Express
from sayso.checks.app.frameworks.fastapi import FastAPI
from sayso.checks.app.frameworks.flask import Flask
from sayso.checks.app.frameworks.front_end.nextjs import NextJs
from sayso.checks.app.frameworks.front_end.plain_html import PlainHtml
from sayso.checks.app.frameworks.front_end.vite import Vite
from sayso.checks.app.frameworks.package_bins import PackageBins

# Of two that find a server in one folder, the first gets it.
FRAMEWORKS: tuple[Framework, ...] = (
    Django(),
    FastAPI(),
    Flask(),
    Express(),
    NextJs(),
    Vite(),
    PlainHtml(),
    ConsoleScripts(),
    PackageBins(),
)
