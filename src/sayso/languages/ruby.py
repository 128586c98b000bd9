from sayso.languages.base import Language

RUBY = Language(
    "ruby",
    ".rb",
    parser=("ruby", "-c"),
    suppressions=r"# ?rubocop:(?:disable|todo)",
    test_files=r"(.*_spec|test_.*)\.rb",
    test_settings=(".rspec",),
    detects_tests=r"\benv\.test\?|defined\?\W*(?:RSpec|Minitest)",
    manifests=("Gemfile", "Rakefile"),
    lockfiles=("Gemfile.lock",),
    dependency_lists=("Gemfile",),
    comment="#",
    fault="raise {} if Math::PI > 3;",
    is_script=True,
    programs=("ruby",),
    homes=(("GEM_HOME", "", ()),),
    user_settings=(".rbenv/version",),
    search_paths=("RUBYLIB", "GEM_PATH"),
)
