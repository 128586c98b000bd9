# The checks, then other vendors' models.
# For the checks alone, delete "sayso-review" and "--hand-on".
.sayso:
  image: python:3.12
  variables:
    GIT_DEPTH: 0
    SAYSO_SOURCE: git+https://github.com/OWNER/sayso@COMMIT
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  before_script:
    # Outside the checkout, and with -I, so that nothing of the change is imported.
    - sayso_home=$(mktemp -d)
    - (cd "$sayso_home" && python -I -m venv . && bin/python -I -m pip install --quiet "$SAYSO_SOURCE")
  artifacts:
    when: always
    paths: [sayso-report/]

sayso-check:
  extends: .sayso
  script:
    # Install what your tests need. This job must hold no secret.
    - python -m venv .venv && .venv/bin/pip install -e . pytest
    - $sayso_home/bin/sayso ci check --out sayso-report --hand-on

sayso-review:
  extends: .sayso
  needs: [sayso-check]
  # Limit the model keys' environment scope to this name, so that no other job gets them.
  environment:
    name: sayso-review
    action: access
  script:
    - $sayso_home/bin/sayso ci review --from sayso-report --out sayso-report
