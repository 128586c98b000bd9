- id: sayso
  name: sayso check
  description: Judge the staged change with the project's tests, before and after it.
  language: python
  # pre-commit activates the hook's own environment, in which the project's tests cannot run, so
  # the entry leaves it. It runs for a commit that only deletes, and not when nothing is staged.
  entry: >-
    sh -c 'own=$VIRTUAL_ENV/bin; PATH=${PATH#"$own":}; unset VIRTUAL_ENV;
    if git diff --cached --quiet; then echo "Nothing is staged, so nothing was checked.";
    else exec "$own/sayso" check --staged "$@"; fi' sayso
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit]
  minimum_pre_commit_version: "3.2.0"
