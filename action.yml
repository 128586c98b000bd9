name: sayso
description: Judges a change from evidence. Run each step in a job of its own.

inputs:
  step:
    description: '"check" runs the tests, "review" asks models, "report" comments and gives the verdict.'
    default: check
  artifact:
    description: For review and report, the "artifact" output of the job before.
    default: ""
  hand-on:
    description: '"true" where a later job gives the verdict, so that this one ends green.'
    default: "false"
  base:
    description: A branch or commit, in place of the one that the event implies. The same in every job.
    default: ""
  config:
    description: A config file outside the checkout, in place of the base's sayso.toml.
    default: ""
  intent:
    description: For check, "fix", "feature" or "refactor".
    default: ""
  deep:
    description: For check, "true" also finds the changed lines that no test covers.
    default: "false"
  junit:
    description: For check, JUnit reports that stand for the run on the head. A file, folder or glob a line.
    default: ""
  shards:
    description: For check, how many JUnit reports there should be.
    default: ""
  author:
    description: For review, who wrote the change. By default, whom its commits credit.
    default: ""
  requirements:
    description: For review, a file outside the checkout that says what the author was asked for.
    default: ""
  tier:
    description: For review, the lowest tier.
    default: ""
  token:
    description: For report, the token that reads reviews and writes the comment.
    default: ${{ github.token }}
  comment-as:
    description: For report, the token's account. Empty for no comment.
    default: github-actions[bot]
  sarif:
    description: '"true" uploads the findings to code scanning. It takes "security-events: write" and "actions: read".'
    default: "false"
  name:
    description: Tells the artifacts and the comment of several gates in one workflow apart.
    default: sayso

outputs:
  verdict:
    description: pass, fail, unverified or needs-human.
    value: ${{ steps.sayso.outputs.verdict }}
  artifact:
    description: The id of the artifact with the report, for the next job.
    value: ${{ steps.upload.outputs.artifact-id }}
  folder:
    description: Holds report.json, report.md, report.sarif and report.html.
    value: ${{ steps.install.outputs.home }}/out

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      continue-on-error: true # it has no build for many systems, where the next step finds another
      with:
        python-version: "3.12"
        update-environment: false # the tests keep the project's own Python

    - id: install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      # Outside the checkout, and with -I, so that nothing of the change is imported.
      run: |
        home=$(mktemp -d "$RUNNER_TEMP/sayso.XXXXXX")
        cd "$home"
        pip() { venv/bin/python -I -m pip install --quiet --disable-pip-version-check "$@"; }
        make_venv() {
          "$1" -I -c 'import sys; sys.exit(sys.version_info < (3, 11))' &&
            "$1" -I -m venv --clear "${@:2}" venv
        }
        # setup-python's build looks for its library where GitHub's own runners keep it. The path
        # goes into a copy of the program, since LD_LIBRARY_PATH would reach the project's tests.
        from_setup_python() (
          lib=${PYTHON%/bin/*}/lib
          if compgen -G "$lib/libpython3*.so*" > /dev/null; then
            export LD_LIBRARY_PATH=$lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
            make_venv "$PYTHON" --copies && pip patchelf &&
              venv/bin/patchelf --set-rpath "$lib" venv/bin/python
          else
            make_venv "$PYTHON"
          fi
        )
        from_the_system() {
          for name in python3 python3.{14,13,12,11}; do
            command -v "$name" > /dev/null && make_venv "$name" && return
          done
        }
        if ! { [ -n "$PYTHON" ] && from_setup_python; } && ! from_the_system; then
          echo "::error::sayso needs Python 3.11 or later with venv, and actions/setup-python has" \
            "none that runs here. Install one in an earlier step, or in the container's image."
          exit 1
        fi
        pip "$GITHUB_ACTION_PATH"
        # In a container the checkout is another user's, and git refuses it until told otherwise.
        [ -O "$GITHUB_WORKSPACE" ] || git config --global --add safe.directory "$GITHUB_WORKSPACE"
        echo "home=$home" >> "$GITHUB_OUTPUT"

    # By id, because the change's code could upload an artifact of any name.
    - if: inputs.artifact != ''
      uses: actions/download-artifact@v7
      continue-on-error: true # the next step says "unverified"
      with:
        artifact-ids: ${{ inputs.artifact }}
        merge-multiple: true
        path: ${{ steps.install.outputs.home }}/in

    - id: sayso
      shell: bash
      env:
        SAYSO_ACTION_HOME: ${{ steps.install.outputs.home }}
        SAYSO_STEP: ${{ inputs.step }}
        SAYSO_HAND_ON: ${{ inputs.hand-on }}
        SAYSO_BASE: ${{ inputs.base }}
        SAYSO_CONFIG: ${{ inputs.config }}
        SAYSO_INTENT: ${{ inputs.intent }}
        SAYSO_DEEP: ${{ inputs.deep }}
        SAYSO_JUNIT: ${{ inputs.junit }}
        SAYSO_SHARDS: ${{ inputs.shards }}
        SAYSO_AUTHOR: ${{ inputs.author }}
        SAYSO_REQUIREMENTS: ${{ inputs.requirements }}
        SAYSO_TIER: ${{ inputs.tier }}
        SAYSO_NAME: ${{ inputs.name }}
        SAYSO_COMMENT_AS: ${{ inputs.comment-as }}
        GITHUB_TOKEN: ${{ inputs.step == 'report' && inputs.token || '' }}
      run: |
        args=("$SAYSO_STEP" "--out=$SAYSO_ACTION_HOME/out")
        add() { [ -z "$2" ] || args+=("--$1=$2"); }
        add base "$SAYSO_BASE"
        add config "$SAYSO_CONFIG"
        add intent "$SAYSO_INTENT"
        [ "$SAYSO_DEEP" != true ] || args+=(--deep)
        while read -r name; do add junit "$name"; done <<< "$SAYSO_JUNIT"
        add shards "$SAYSO_SHARDS"
        add author "$SAYSO_AUTHOR"
        add requirements "$SAYSO_REQUIREMENTS"
        add tier "$SAYSO_TIER"
        [ "$SAYSO_HAND_ON" != true ] || args+=(--hand-on)
        [ "$SAYSO_STEP" = check ] || add from "$SAYSO_ACTION_HOME/in"
        if [ "$SAYSO_STEP" = report ]; then
          add name "$SAYSO_NAME"
          add comment-as "$SAYSO_COMMENT_AS"
        fi
        exec "$SAYSO_ACTION_HOME/venv/bin/python" -I -m sayso ci "${args[@]}"

    - id: upload
      if: ${{ !cancelled() && steps.sayso.outputs.verdict != '' }}
      uses: actions/upload-artifact@v6
      continue-on-error: ${{ inputs.hand-on != 'true' }}
      with:
        name: ${{ inputs.name }}-${{ inputs.step }}
        path: ${{ steps.install.outputs.home }}/out
        overwrite: true

    - if: ${{ !cancelled() && steps.sayso.outputs.verdict != '' && inputs.sarif == 'true' }}
      uses: github/codeql-action/upload-sarif@v4
      continue-on-error: true
      with:
        sarif_file: ${{ steps.install.outputs.home }}/out/report.sarif
        category: ${{ inputs.name }}
