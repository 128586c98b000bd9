#!/bin/sh
# The plugin's hook. It always exits with 0, because Claude Code takes 2 for a block.

# Claude Code runs the hooks in its settings as well, and "sayso init" may have put the guard there.
project=${CLAUDE_PROJECT_DIR:-.}/.claude
if grep -Eqs "sayso['\"\\\\]* hook claude-code" "$project/settings.json" \
    "$project/settings.local.json" "${CLAUDE_CONFIG_DIR:-$HOME/.claude}/settings.json"; then
    exit 0
fi

if ! command -v sayso >/dev/null; then
    echo '{"systemMessage": "sayso is not on PATH, so its plugin checks nothing. Install it, or disable the plugin."}'
elif ! sayso hook claude-code; then
    echo '{"systemMessage": "sayso could not start, so nothing was checked. Run: sayso doctor"}'
fi
