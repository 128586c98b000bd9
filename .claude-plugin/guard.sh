#!/bin/sh
# The plugin's hook. It always exits with 0, because Claude Code takes 2 for a block.

# Claude Code runs the hooks in its settings as well, and "sayso init" may have put the guard there.
# An "opt-in" hook may not act here. Where both do run, sayso itself handles each event once.
project=${CLAUDE_PROJECT_DIR:-.}
shared=$(git -C "$project" rev-parse --path-format=absolute --git-common-dir 2>/dev/null)
main=${shared%/.git}
if grep -Ehs "sayso['\"\\\\]* hook claude-code" "$project/.claude/settings.json" \
    "$project/.claude/settings.local.json" "${main:-$project}/.claude/settings.local.json" \
    "${CLAUDE_CONFIG_DIR:-$HOME/.claude}/settings.json" | grep -qv -e '--from opt-in'; then
    exit 0
fi

if ! command -v sayso >/dev/null; then
    echo '{"systemMessage": "sayso is not on PATH, so its plugin checks nothing. Install it, or disable the plugin."}'
elif ! sayso hook claude-code --from plugin; then
    echo '{"systemMessage": "sayso could not start, so nothing was checked. Run: sayso doctor"}'
fi
