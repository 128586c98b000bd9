import argparse
from importlib.util import find_spec

from sayso import config
from sayso.cli.dispatch import add_author, add_config
from sayso.errors import UsageError
from sayso.mcp.worker import ServerSettings


def configure(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument("--base", metavar="REF", help="compare with the point where HEAD left REF")
    add_author(parser, "who is behind the client")


def run(args: argparse.Namespace) -> int:
    if find_spec("mcp") is None:
        raise UsageError(
            'The MCP server needs the "mcp" extra. Install sayso again from its checkout: '
            'uv tool install --reinstall ".[mcp]", or pip install ".[mcp]".'
        )
    from sayso.mcp.server import serve

    if args.config:
        config.load(None, args.config)  # a mistake shows now, and not at the first call
    file = str(args.config.absolute()) if args.config else None
    serve(ServerSettings(config=file, base=args.base, authors=tuple(args.author)))
    return 0
