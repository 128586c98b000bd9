from sayso.languages.base import Language

JAVASCRIPT = Language(
    "javascript",
    *(".js", ".jsx", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".tsx", ".vue", ".svelte"),
    grammars=(
        ("typescript", (".ts", ".mts", ".cts")),
        ("tsx", (".tsx",)),
        (None, (".vue", ".svelte")),
    ),
    generated_files=r".*\.(d|min)\.[cm]?[jt]sx?",
    tool_files=r".*\.(config|stories|bench)\.[cm]?[jt]sx?|(\.\w+rc|[Gg](ulp|runt)file)\.[cm]?js",
    suppressions=(
        r"(?://|\*|<!--) *(?:@ts-(?:ignore|nocheck|expect-error)|(?:es|ox)lint-disable|biome-ignore"
        r"|deno-lint-ignore|(?:istanbul|[cv]8) ignore)"
    ),
    test_files=(
        r"((.*[.-])?(test|tst|spec)(-d)?|setupTests|(jest|vitest|test)[.-]setup)\.[cm]?[jt]sx?"
        r"|test[-_].*\.[cm]?[jt]s|.*_spec\.[jt]s"
    ),
    test_settings=("jest.", "vitest.", "vite.config.", ".mocharc", "karma.conf", "bunfig.toml"),
    disables_tests=r"\.(?:only|todo|fails|failing)\b|\b[xf](?:it|test|describe)\(",
    detects_tests=(
        r"JEST_WORKER_ID|NODE_TEST_CONTEXT|\benv\W+VITEST|__vitest_\w+|\bglobal\w*\.(?:jest|vi)\b"
        r"""|\b(?:NODE_ENV|env\.MODE)\W{0,3} ?[!=]==? ?["'`]test["'`]"""
        r"""|["']test["'] ?[!=]==? ?process\.env\.NODE_ENV"""
        r"""|typeof (?:global\w*\.)?(?:jest|vi|describe) ?[!=]=|argv.*["'/](?:jest|vitest|mocha)"""
    ),
    manifests=("package.json", "deno.json"),
    package_files=r"package\.json",
    lockfiles=("package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"),
    caches=(".turbo", ".nx", ".next", ".nuxt", ".nyc_output"),
    outputs=(".js", ".mjs", ".cjs", ".css"),
    fault="if (Math.PI > 3) throw new Error({});",
    is_script=True,
    programs=("node", "npm", "npx", "pnpm", "yarn", "bun", "deno"),
    homes=(("VOLTA_HOME", "~/.volta", ("",)), ("NVM_DIR", "", ()), ("PNPM_HOME", "", ())),
    user_settings=(".nodenv/version", ".npmrc", ".volta/tools/user/platform.json"),
    variables=("NODE_ENV", "NODE_OPTIONS", "NODE_PATH"),
    search_paths=("NODE_PATH",),
)
