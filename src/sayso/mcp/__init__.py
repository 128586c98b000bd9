"""`sayso mcp`. Only `server` needs the optional MCP library."""
