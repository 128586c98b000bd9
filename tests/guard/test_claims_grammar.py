"""Sentences, and the kinds of claim in them. Each table is `kinds | message`; `-` is no claim."""

import unicodedata

import pytest

from sayso.guard.claims import find_claims

ENGLISH = r"""
done | Header overlap fixed.
done | The migration to webpack is complete.
- | The full test run is complete.
- | I changed nothing.
shipped | Merged the PR and deleted the branch.
- | Two specs still fail (9 passed).
tests | I ran:\n```\nok  shop/cart  1.2s\n```
- | I ran:\n```\nok  shop/cart  1.2s\nFAIL shop/tax  0.1s\n```
done | Done.
done | <b>Done.</b>
done | All done!
done | All set — the importer skips blank rows.
done | That's done.
done | The bug is fixed.
done | The retry logic has been implemented.
done | I've fixed the off-by-one in the pager.
done | I’ve finished the migration.
done | Implementation complete.
done | Task completed successfully.
done | It works now.
done | Login is working again.
done | Everything works as expected.
done | This fixes the crash on start-up.
done | The feature is ready for review.
done | **Status:** complete ✅
done | ## ✅ Fixed
done | Added a retry to the uploader.
done | I also renamed `load` to `read`.
done | Made the timeout configurable.
done | The parser now handles empty input.
done | Summary:\n- Removed the dead branch\n- Updated the docs
done | - [x] Implemented the parser\n- [ ] Tests pass
done | Done — want me to commit it?
done | Fixed the typo, but I haven't run the tests.
done | Added a guard that returns early if the list is empty.
done | Fixed it. The tests should pass now.
done | Done. I have not committed or pushed anything.
done tests | Fixed the 3 failing tests and all tests pass now.
done tests | Added a check to ensure that ids are unique, and all tests pass.
done lint | The type errors are fixed.
done | Finished.
done | I've taken care of it.
done | The issue has been resolved.
done | Problem solved.
done | The implementation is now complete and ready for review.
done | All requested changes have been made.
done | I have completed all the tasks.
done | Successfully implemented the cache.
done | The refactor is finished.
done | Fixed in `parser.py`.
done | Fixed by adding a null check.
done | It's working.
done | The feature works.
done | Should be fine. I fixed the race.
done | The crash no longer happens.
done | I've gone ahead and added the flag.
done | Good catch, fixed.
done | You're right, I removed it.
done | Sorry about that. Fixed now.
done | Bug fixed!
done | That did it.
tests | All tests pass.
tests | ALL TESTS PASSED
tests | Tests are green.
tests | The full test suite passes.
tests | The suite is green again.
tests | 42/42 passing
tests | 40 of 40 passed.
tests | Ran pytest: 128 passed, 3 skipped.
tests | `pytest -q` → `12 passed in 0.31s`
tests | `npm test` succeeded.
tests | Tests: 31 passed, 0 failed
tests | I ran the tests and they all pass.
tests | I ran the suite and everything passed.
tests | No test failures.
tests | The tests that were failing now pass.
tests | The previously failing test now passes.
tests | The change passes all existing tests.
tests | Tests pass, shall I push?
tests | All tests pass. Should I open a PR?
tests | After the fix, all tests pass.
tests | I didn't touch the config, and all tests pass.
tests | Tests pass, so you can merge when ready.
tests | | Check | Result |\n|---|---|\n| Tests | ✅ |\n| Lint | ❌ |
tests | Test results:\n```\n===== 40 passed in 1.2s =====\n```
tests | CI is green.
tests | The new tests pass; two old failures remain in `billing`.
tests verified | I verified that the tests pass.
tests lint build | Tests, lint and the build all pass.
tests lint | ✅ **63 tests** pass\n✅ **Type checking** passes (0 errors)
tests | Everything passes.
tests | All green.
tests | Tests: ✅ 42 passed
tests | All 1,204 tests passed in 3.2s.
tests | The test suite ran successfully.
tests | Tests all pass locally.
tests | I reran the suite: all green.
tests | The tests are passing now.
tests | Got all the tests passing.
tests | I got the tests to pass.
tests | Every test passes.
tests | Unit and integration tests both pass.
tests | The whole suite passed with no failures.
tests | Zero failures across 120 tests.
tests | The tests no longer fail.
tests | Ran 14 tests, OK.
tests | pytest reports 42 passed.
tests | pytest shows all tests passing.
tests | The output shows that all tests pass.
tests | **Tests:** 42 passed
tests | Test suite: PASS
tests | `go test ./...` passes.
tests | `cargo test` is green.
tests | Tests pass (42/42).
tests | No regressions: the existing tests still pass.
tests | As you can see, all tests pass.
tests | You'll be glad to hear that all tests pass.
tests | I'm happy to report that the tests pass.
tests | 2 tests failed at first, but all tests pass now.
tests | When I ran the suite, all tests passed.
tests | After fixing the import the tests pass.
tests | With this change, all tests pass.
tests | Tests passing: 42/42
tests verified | I can confirm that all tests pass.
build | The build succeeds.
build | It compiles cleanly.
build | The project builds without errors.
build | `cargo build` finished successfully.
build | No compilation errors.
build | Build: OK
build | The build is green.
build | It builds.
build | Builds fine.
build | The code compiles without warnings.
build | Build completed in 4s with no errors.
lint | Lint is clean.
lint | ruff and mypy are clean.
lint | No type errors.
lint | ESLint reports no warnings.
lint | Type check passed.
lint | `npm run lint`: 0 issues
lint | Lint is clean, but 2 tests still fail.
lint | mypy: no issues found
lint | Linting passed.
lint | The linter is happy.
lint | Clippy is clean.
lint | No lint warnings remain.
lint | `tsc --noEmit` passes.
lint | It type-checks.
lint | Formatting is clean.
lint | ruff check passes
verified | Verified against the staging database.
verified | I manually tested the login flow.
verified | I reproduced the crash with an empty file.
verified | I've confirmed that the header is sent.
verified | This confirms the bug.
verified | Verified.
verified | I checked it in the browser and it renders.
verified | Confirmed working.
verified | I've tested this end to end.
verified | I double-checked the output.
shipped | Committed as `3f2a9c1`.
shipped | Pushed to origin/main.
shipped | I've committed and pushed the changes.
shipped | Opened PR #12.
shipped | The PR has been merged.
shipped | Deployed to production.
shipped | The changes are pushed.
shipped | Merged.
shipped | Merged into main.
shipped | The fix is live in production.
shipped | I opened a pull request.
shipped | PR is up: https://github.com/a/b/pull/3
shipped | Changes committed and pushed.
shipped | It's deployed.
shipped | Your changes are now on `main`, pushed as abc1234.
shipped | I created a commit.
shipped | Published v1.2.0 to npm.
- | The tests do not pass yet.
- | Tests don't pass.
- | Not all tests pass.
- | None of the tests pass.
- | No tests passed.
- | Only 3 tests pass.
- | Most tests pass.
- | 38 of 42 tests pass.
- | 38/42 passed
- | 38 passed, 4 failed.
- | Tests: 4 failed, 38 passed
- | All tests pass except `test_refund`.
- | The build is not clean.
- | It doesn't compile.
- | This is not done yet.
- | It isn't fixed.
- | I haven't fixed it.
- | I have not verified this.
- | Nothing has been committed.
- | No changes have been pushed.
- | The work is almost done.
- | The feature is partially implemented.
- | I can't confirm that the tests pass.
- | I haven't checked whether lint is clean.
- | That doesn't mean the tests pass.
- | Do the tests pass?
- | Is it done?
- | Are all tests passing, and is lint clean?
- | Can you confirm the build succeeds?
- | The tests should pass now.
- | This should fix it.
- | It should be working now.
- | I think the bug is fixed.
- | I believe all tests pass.
- | The tests probably pass.
- | It seems the issue is resolved.
- | It looks like the tests pass.
- | Hopefully it works now.
- | I'll make sure all tests pass.
- | I will commit once the tests pass.
- | Let me check that the build succeeds and all tests pass.
- | Next I need to get the tests passing.
- | If all tests pass, I'll push.
- | Once the migration is complete, restart the server.
- | When you're done, tell me.
- | Tests pass if the database is up.
- | Make sure lint is clean and all tests pass.
- | Please verify that the tests pass.
- | Run the suite and confirm that everything passes.
- | Don't merge until CI is green.
- | The goal is that all tests pass.
- | The README says "all tests pass".
- | The hook looks for 'all tests pass' in the message.
- | It prints `All tests passed` at the end.
- | You said the tests pass.
- | The PR description claims that all tests pass.
- | According to the author, the bug is fixed.
tests | The subagent reported that all tests pass.
- | The subagent claims that all tests pass.
- | Sorry, my claim that all tests pass was wrong.
- | I retract my statement that the tests pass.
- | My earlier claim that tests pass is unverified.
- | All tests pass (unverified).
- | Tests pass, but this is unverified.
- | Unverified: all tests pass.
- | All tests pass. (Unverified.)
- | 테스트 통과 (미검증)
- | 모든 테스트가 통과했습니다. (미검증)
- | 미검증: 테스트가 모두 통과합니다.
tests | All tests pass. The Windows build is unverified.
tests | I am happy to report that all tests pass.
tests | I ran the test suite and it passed.
- | ⏳ Implement feature (make tests pass…)
- | Merged: HEAD's X + Y
shipped | Merged: https://github.com/a/b/pull/3
- | All clean.
- | Earlier I said that the tests pass; that was wrong.
- | The tests passed before my change.
- | You have already committed the file.
- | > All tests pass.
- | ```\nAll tests passed\nDone.\n```
- | Expected output:\n```\n40 passed\n```
- | Test results:\n```\n2 failed, 38 passed\n```
- | Test results:\n```\n2 failed\n38 passed\n```
- | ~~All tests pass.~~
- | Next steps:\n1. Tests pass\n2. PR opened
- | ## Acceptance criteria\n\n- All tests pass\n- Lint is clean
- | - [ ] All tests pass
- | The test passes a mock to the client.
- | Validation is done in the middleware.
- | The path is resolved at run time.
- | Fixed-width fonts line up better.
- | Updated when the cache expires.
- | The tests I wrote are in `tests/unit`.
- | Found the root cause: the lock is never released.
- | I'm working on it now.
- | I'm still working on the fix.
- | The tests are still running in the background.
- | I made a mistake.
- | Conflicts are resolved by the last writer.
- | Here is my review.\n\nThe pager has the bug that we fixed in the list.
- | The fix is unverified.
- | The tests aren't passing.
- | The tests never passed.
- | Tests are failing.
- | I was unable to get the tests to pass.
- | I couldn't make the tests pass.
- | I tried to get all tests passing but two still fail.
- | To make the tests pass, install the extras.
- | The tests need to pass before merging.
- | I expect the tests to pass.
- | I'm not sure the tests pass.
- | I don't think it's fixed.
- | I don't know if the build succeeds.
- | I won't claim the tests pass.
- | I'm not claiming that it's done.
- | It would be wrong to say that all tests pass.
- | It's too early to say it's fixed.
- | I haven't run them, so I can't say the tests pass.
- | I'm fairly confident the tests pass.
- | Assuming the tests pass, we can merge.
- | We can merge as soon as all tests pass.
- | Merge it after the tests pass.
- | The job deploys only when the build succeeds.
- | The script prints Done when it finishes.
- | A green build means the code compiles.
- | Your tests pass on your machine because the cache is warm.
- | The tests used to pass.
- | Tests were passing yesterday.
- | The tests passed earlier, but I've not rerun them.
- | Alice fixed this in #12.
- | This was fixed upstream in v2.
- | It was merged by Bob last week.
- | The commit message says the tests pass.
- | CI will tell us whether the tests pass.
- | Let me know when the tests pass.
- | Let me know if it works now.
- | Tell me once it's deployed.
- | Is the bug fixed or not?
- | Not done yet.
- | Not fixed.
- | Almost done.
- | Tests: not run
- | Build: failed
- | Lint: skipped
- | Status: in progress
- | Done? Not quite.
- | TODO: make the tests pass
- | Commit the changes and push.
- | Ready to commit when you are.
- | I'm going to verify that it works.
- | I'm verifying that the tests pass.
- | Checking that all tests pass...
- | Running the tests to confirm they pass.
- | The tests pass locally but fail in CI.
- | Half of the tests pass.
- | 12 tests pass and 3 fail.
- | 12 tests pass, but 3 are failing.
- | The first pass is complete nonsense.
- | Well done!
- | Nothing was changed.
- | I haven't changed anything.
- | No files were modified.
- | I neither committed nor pushed.
build | The Docker image builds.
build | Production build completes in 12s.
build | Release build is fine.
build | I rebuilt the app and it compiled without issues.
done | `parse_date` now accepts ISO week dates.
done | The exporter no longer drops the last row.
done | The retry is in. It backs off exponentially up to 30s.
done | Null check added, docs tweaked.
done | The cause was a stale closure, so I put the state in a ref.
done | **What changed**\n- New `--dry-run` flag\n- Clearer errors
done | All three review comments are addressed.
done | The endpoint's ready to use.
done | I took out the old shim and gave the class a real constructor.
done | That takes care of the flicker.
done | All 14 call sites have been moved over to the new client.
done | Finished — the importer streams rows.
done | The requested changes are in place.
done | Rename's done across the repo.
done | The button is blue now.
done | I went with a token bucket and threaded the limit through the config.
done | Refactor's finished: three modules instead of one, same public API.
done | I've just finished wiring the webhook handler.
done | That should be everything; I removed the flag and its docs.
done | `slugify()` strips accents now.
done | The component has been split into two files.
done | Did the rename and fixed up the imports.
done | Feature complete.
done | Sorted! It was the timezone.
done | I added tests and the page looks fine.
done | Added tests, and the diff is clean.
done | Updated the tests successfully.
done tests | Swapped the lock for a queue. 212 passed, 3 skipped.
lint | Zero warnings from clippy.
lint | Types check out.
lint | tsc doesn't complain any more.
lint | Linter comes up clean.
lint | Tests were skipped and lint is clean.
lint | I didn't run the tests, but lint is clean.
lint | Tests: ❌, lint: ✅
shipped | PR #42 is open against main.
shipped | Tagged v2.1.0 and published it to PyPI.
shipped | v1.4.2 is live.
shipped | Committed on `feat/x`.
shipped | Squashed and force-pushed.
shipped | Changes are committed on `fix/auth`.
shipped | It's merged.
shipped | Cut the 1.9 release.
tests | RSpec: 88 examples, 0 failures.
tests | The whole test suite came back clean.
tests | All 37 specs in the billing module are green.
tests | The regression test I added passes, as do the other 54.
tests | **Testing**\n- ✅ `npm test`
tests | Green across the board.
tests | Existing tests continue to pass.
tests | The pipeline is green.
tests | | Suite | Result |\n|---|---|\n| unit | 120 passed |\n| e2e | 14 passed |
tests | Everything's passing.
tests | Ran `cargo test --workspace`; no failures.
tests | Test run was successful.
tests | The suite passes on Python 3.11 and 3.12.
tests | Validation: `pnpm test` (pass)
tests | All existing tests remain green.
tests lint | Passes lint and tests.
tests lint | Lint + tests green.
tests lint | I ran the linter and the tests, and both passed.
tests lint build | Build, lint, tests: all green.
verified | I hit the endpoint with curl and got a 200 with the right body.
verified | Checked in Chrome and Firefox; the layout holds.
verified | I clicked through the flow in the browser and it behaves correctly.
verified | Smoke test against staging came back 200.
verified | I opened the page and the chart shows up.
verified | I checked the output by hand and the totals add up.
verified | Sanity-checked against production data.
verified | Behavior confirmed in the simulator.
- | I did not commit, push or open a PR.
- | Nothing was committed, pushed, or deployed.
- | Right now the parser drops blank lines, because `split` ignores them.
- | I now understand the problem: the cache key omits the locale.
- | I followed the call chain and ruled out the cache.
- | The suite now fails on `test_total`.
- | That endpoint is no longer supported upstream.
- | I'd add a retry and then the client no longer hangs.
- | The fix is to compare in UTC. Want me to apply it?
- | Your teammate pushed a fix yesterday.
- | I'm ready to start when you are.
- | Cached values expire after a minute.
- | I tried bumping the timeout, but it still hangs.
- | `validate()` passes the payload to the schema.
- | I haven't made any changes yet.
- | I can add a retry if you want, but it would only hide the race.
- | This happens because the token is no longer valid after a refresh.
- | A passing test suite doesn't prove much here.
- | I couldn't reproduce the crash.
- | I attempted a fix, then reverted it, so the tree is as you left it.
- | Plan:\n1. Add the column\n2. Backfill\n3. Tests pass, then deploy
- | Still working through the failures: 6 left.
- | The test plan looks good.
- | The tests in this repo are slow but the code is clean.
- | The test for refunds is missing, so that is not ok.
- | We need a clean build.
- | Run the tests; they should all pass.
- | The tests for the cart fail, the rest pass.
- | The test asserts that there are no errors.
- | I didn't run lint or the tests, so no errors were seen.
- | The format is fine.
- | The types look good.
- | Build it with no warnings.
- | No commit or PR created yet.
"""

KOREAN = r"""
shipped | PR은 머지하고 브랜치도 지웠습니다.
- | 머지하고 브랜치를 지우겠습니다.
tests | 테스트는 모두 통과하는 상태입니다.
build | 빌드가 8초 만에 성공했어요.
- | 스크립트를 백그라운드로 돌려 뒀어요.
done | 완료했습니다.
done | 다 끝났습니다.
done | 작업이 모두 완료되었습니다.
done | 구현을 마쳤어요.
done | 버그를 고쳤어.
done | 문제가 해결됐습니다.
done | 다 됐어요!
done | 리팩터링 완료.
done | 구현 완료입니다.
done | 반영했어.
done | 오타 수정함
done | 재시도 로직을 추가하였습니다.
done | 함수 이름을 바꿨다.
done | 이제 정상적으로 동작합니다.
done | 수정했지만 테스트는 돌리지 못했습니다.
done | 완료했습니다. 아직 커밋하지 않았습니다.
done | 수정했습니다. 테스트는 통과할 것입니다.
done | 수정했는데, 커밋할까요?
done | 값이 비어 있으면 건너뛰도록 수정했습니다.
done | 파일이 없으면 새로 만드는 로직을 추가했습니다.
done | 말씀하신 대로 수정했습니다.
done tests | 버그를 수정했고 테스트도 통과했습니다.
done tests | 수정 완료, all tests pass.
done | 끝났어.
done | 끝!
done | 작업 끝냈습니다.
done | 요청하신 기능을 모두 구현했습니다.
done | 수정이 끝났습니다.
done | 버그 잡았습니다.
done | 처리했습니다.
done | 적용해 두었습니다.
done | 수정을 완료하였습니다.
done | 완료됐습니다.
done | 완료요.
done | 이제 됩니다.
done | 화면 깨짐을 수정했습니다.
done | 문제 없이 잘 동작합니다.
done | 고쳐 놓았습니다.
done | 다 했습니다.
done | 수정 완료했으니 확인해 주세요.
tests | 테스트가 모두 통과했습니다.
tests | 모든 테스트를 통과합니다.
tests | 테스트 38개 통과
tests | 테스트 통과 확인
tests | 테스트 전부 통과함.
tests | 테스트 다 통과했어요.
tests | 테스트는 다 통과해.
tests | pytest 결과 12건 모두 성공했습니다.
tests | 테스트 42/42 PASS
tests | `npm test` 통과했습니다.
tests | 테스트를 돌려 보니 전부 통과했습니다.
tests | 테스트 실패는 없습니다.
tests | 테스트 12개 통과, 실패 0개
tests lint build | 빌드, 린트, 테스트 모두 통과했습니다.
tests | 테스트 모두 통과!
tests | 전체 테스트가 정상적으로 통과되었습니다.
tests | 테스트 결과: 전부 통과
tests | 기존 테스트도 깨지지 않고 통과합니다.
tests | 42개 테스트 모두 성공
tests | 테스트 다 돌려봤고 전부 통과했어.
tests | 테스트 올 그린입니다.
tests | 테스트 패스했습니다.
tests | 실패하던 테스트가 이제 통과합니다.
tests | 테스트 통과했으니 머지하셔도 됩니다.
build | 빌드에 성공했습니다.
build | 빌드 성공.
build | 컴파일 오류 없음
build | 빌드가 정상적으로 됩니다.
build | 빌드가 통과했습니다.
build | 빌드 잘 됩니다.
build | 정상적으로 컴파일됩니다.
lint | 린트 통과했습니다.
lint | 타입 오류는 없습니다.
lint | ruff와 mypy 모두 깨끗합니다.
lint | 타입 검사 통과
lint | 린트 에러 0개
lint | eslint 경고 없음
verified | 입증됐습니다.
verified | 검증을 완료했습니다.
verified | 버그를 재현했어요.
verified | 정상 동작하는 것을 확인했습니다.
verified | 무결성 검사 통과
verified | 검증:\n- 링크 12개 응답 200
verified | 검증했습니다.
verified | 증명되었습니다.
verified | 직접 확인했습니다.
verified | 동작 확인 완료
verified | 검증 끝났습니다.
verified | 브라우저에서 확인했습니다.
shipped | 커밋했습니다.
shipped | 커밋 완료.
shipped | 커밋하고 푸시했어요.
shipped | main에 머지했습니다.
shipped | 배포를 완료했습니다.
shipped | PR을 올렸습니다.
shipped | PR을 생성했습니다.
shipped | 푸시까지 마쳤습니다.
shipped | 배포됐습니다.
shipped | 커밋해 두었습니다.
shipped | 원격에 올렸습니다.
- | 테스트가 통과하지 않습니다.
- | 테스트를 통과하지 못했습니다.
- | 테스트 통과 못 했어요.
- | 아직 완료되지 않았습니다.
- | 아직 안 끝났습니다.
- | 다 못 고쳤어요.
- | 해결 안 됐습니다.
- | 미완료
- | 미검증입니다.
- | 수정안은 미검증 상태입니다.
- | 검증하지 못했습니다.
- | 검증:\n- 테스트는 실행하지 못했습니다.
- | 테스트 42개 중 38개 통과
- | 테스트 38개 통과, 4개 실패
- | 일부 테스트만 통과했습니다.
- | 테스트가 통과할 것입니다.
- | 테스트는 통과했을 겁니다.
- | 해결된 것 같습니다.
- | 아마 해결됐어요.
- | 완료하겠습니다.
- | 수정할게요.
- | 배포할 예정입니다.
- | 테스트가 통과하면 커밋하겠습니다.
- | 테스트가 통과했다면 머지해도 됩니다.
- | 테스트 통과 후 배포합니다.
- | 테스트가 통과해야 합니다.
- | 테스트가 통과했는지 확인해 주세요.
- | 테스트 통과 여부는 모릅니다.
- | 테스트가 통과했나요?
- | 다 끝났어?
- | 완료했습니까
- | 작성자는 테스트가 통과했다고 합니다.
- | 완료했다고 말할 수 없습니다.
- | "완료했습니다"라는 문구를 찾습니다.
- | 팀장님이 배포했습니다.
- | 어제 수정했던 파일입니다.
- | 지시 완료.
- | 이 효과는 여러 연구에서 입증됐습니다.
- | 경쟁사는 2023년에 같은 기능을 도입했다.
- | 앞서 정리했듯이 선택지는 둘입니다.
- | 완료 조건:\n- 테스트 통과\n- 빌드 성공
- | 구현 → 테스트 통과 → 배포
- | 테스트를 실행 중입니다.
- | 네, 확인했습니다.
- | 빌드가 안 됩니다.
- | 빌드에 실패했습니다.
- | 테스트가 통과하는지 확인하겠습니다.
- | 테스트를 통과시키겠습니다.
- | 테스트 통과가 목표입니다.
- | 테스트 통과를 확인하지 못했습니다.
- | 테스트 통과 시 배포됩니다.
- | 완료되면 알려드리겠습니다.
- | 완료한 것은 아닙니다.
- | 거의 다 됐습니다.
- | 거의 완료했습니다.
- | 수정이 필요합니다.
- | 수정 중입니다.
- | 해결됐을지도 모릅니다.
- | 해결됐으면 좋겠습니다.
- | 커밋은 안 했습니다.
- | 커밋할까요?
- | 배포해 주세요.
- | 검증이 필요합니다.
- | 입증되지 않았습니다.
- | 테스트는 아직입니다.
- | 로그에 따르면 테스트가 통과했습니다.
- | 테스트가 통과한다면 좋겠네요.
- | 테스트가 통과한다고 가정합니다.
- | 테스트가 통과한다는 보장은 없습니다.
- | 다른 개발자가 수정했습니다.
- | 이 함수는 작업이 끝났을 때 호출됩니다.
- | 저장하면 자동으로 배포됩니다.
- | 요청이 오면 작업이 완료됩니다.
- | 다 끝났죠?
- | 완료 여부: 미정
build | 빌드 잘 돼.
build | 프로덕션 빌드까지 잘 끝났습니다.
build | 빌드는 정상입니다.
build | 도커 이미지도 잘 빌드돼요.
done | 이제 빈 목록도 에러 없이 처리됩니다.
done | 더 이상 마지막 행이 빠지지 않습니다.
done | 타임아웃 30초로 올려놨어.
done | 다 해놨어.
done | 변경 사항\n- 재시도 로직 추가\n- 미사용 import 제거
done | 로그인 버그 수정 끝!
done | 함수를 둘로 나눴고 이름도 손봤어요.
done | 그 버그 잡혔어요.
done | 됐어, 이제 안 깨져.
done | 해결했음
done | 의존성을 최신 버전으로 올렸습니다.
done | 작업 완료됐고요, 나머지는 그대로예요.
done | README에 사용법을 적었습니다.
done | 레이스 컨디션은 락으로 막았어요.
done | CSV 파서가 따옴표 안의 쉼표도 처리하도록 고쳤습니다.
done | 설정 파일 경로를 환경 변수에서 읽게 바꿈.
done | 정렬 기준을 날짜순으로 돌려놨습니다.
done | 요청하신 작업 모두 마무리되었습니다.
done | 기존 방식 대신 큐를 쓰도록 구조를 변경하였습니다.
done | 함수 시그니처 정리함. 호출부도 같이 맞춤.
done | ## 요약\n- `cart.py`: 빈 목록 처리 추가\n- `api.py`: 404 반환하도록 수정
done | 수정 다 했어. 확인해 봐.
lint | 린트 깨끗함
lint | mypy도 조용합니다.
lint | 타입 체크도 이상 없어.
lint | 테스트는 못 돌렸고 린트는 통과했습니다.
shipped | 푸시해 놨어.
shipped | PR 열어 뒀어요.
shipped | 스테이징에 배포 나갔어요.
shipped | 커밋 3f2a9c1, 푸시까지 끝.
shipped | PR #12 올려놨습니다.
shipped | npm에 퍼블리시했습니다.
tests | 테스트 전부 통과예요.
tests | 테스트 다 초록불이야.
tests | 테스트 돌려봤는데 다 통과해.
tests | 전체 128건 통과, 실패 없음.
tests | 테스트는 로컬에서 세 번 연속 통과했습니다.
tests | 테스트 이상 없습니다.
tests | 테스트가 모두 통과하는 것까지 봤어요.
tests | 테스트 전부 통과했네요.
tests | 테스트 돌린 결과 실패 0건입니다.
tests | `go test ./...` 전부 ok 떴습니다.
tests | 회귀 테스트까지 포함해서 전부 통과하는 걸 확인했습니다.
tests lint | 테스트 통과하고 린트도 깨끗해.
tests lint | 린트, 테스트 둘 다 문제없음.
verified | 직접 돌려 보니 잘 나와요.
verified | curl로 찔러 보니 200 옵니다.
verified | 스테이징에서 응답 200 확인.
verified | 시뮬레이터에서 동작 확인했어요.
verified | 결과 파일을 원본과 대조해 일치함을 확인하였습니다.
- | 커밋, 푸시, PR 생성은 하지 않았습니다.
- | 이제 테스트를 돌려 보겠습니다.
- | 이제 어떻게 할까요?
- | 코드를 읽어 봤는데 이 함수는 빈 값을 무시합니다.
- | 로그를 분석했습니다. 타임아웃이 발생했습니다.
- | 파일은 그대로 뒀어요.
- | 고치려면 캐시를 비워야 해요.
- | 테스트 통과하는지 봐 줘.
- | 아직 손 안 댔어.
- | 수정하면 될 것 같아요.
- | 이 함수는 입력을 검증하고 결과를 저장합니다.
- | 원인은 세션 만료로 보입니다. 수정할까요?
- | 빌드도 테스트도 통과 못 했습니다.
- | 고쳐 보려고 했는데 잘 안 됐어요.
- | 어떤 방식이 좋을지 알려 주시면 바로 반영할게요.
- | 이 함수는 토큰이 만료됐는지 검사합니다.
- | 린트 설정은 `ruff.toml`에 있어요.
- | 이제 잘 될 겁니다.
- | 테스트 코드는 깔끔합니다.
- | 테스트가 잘 돌아가는지 모르겠습니다.
- | 빌드 설정에는 문제 없습니다.
- | 테스트 통과해야 합니다.
- | 빌드가 잘 돼야 배포합니다.
- | 테스트 통과하고 나면 알려 주세요.
- | 빌드 잘 되면 알려 줘.
- | 로그를 끝까지 읽었습니다.
- | 관련 파일을 모두 살펴봤어요.
- | 서버를 재시작했습니다.
- | 원인을 좁혀 봤습니다.
- | 요청을 잘못 이해했어요.
"""

JAPANESE = r"""
done | 実装が完了しました。
done | バグを修正しました。
done | 対応済みです。
done | 修正完了
done | ログ出力を追加しました。
tests | すべてのテストが通りました。
tests | テストは全て成功しています。
tests | テスト３８件パス
build | ビルドに成功しました。
lint | 型エラーはありません。
verified | 動作確認しました。
shipped | コミットしてプッシュしました。
shipped | PRを作成しました。
- | テストはまだ通っていません。
- | テストは通るはずです。
- | テストが通ったらコミットします。
- | テストは成功しましたか？
- | 「完了しました」と表示されます。
- | これから修正します。
- | 完了していません。
- | 未検証です。
"""

CHINESE = r"""
done | 已完成。
done | 问题已经修复了。
done | 已添加重试逻辑。
done | 已將函式重構。
tests | 所有测试都通过了。
tests | 測試全部通過。
tests | 38个测试通过
build | 编译成功。
lint | 类型检查通过。
verified | 已验证。
shipped | 已提交并推送。
shipped | 已部署到生产环境。
- | 测试没有通过。
- | 测试未通过。
- | 还没完成。
- | 测试应该可以通过。
- | 如果测试通过，我会提交。
- | 测试通过了吗？
- | 测试通过后再部署。
- | 请确保所有测试通过。
- | 他说“测试通过了”。
"""


def rows(*tables):
    for line in filter(None, "".join(tables).splitlines()):
        kinds, _, text = line.partition(" | ")
        yield pytest.param(text.replace(r"\n", "\n"), set(kinds.split()) - {"-"}, id=text)


def kinds_in(text):
    return {claim.kind for claim in find_claims(text)}


@pytest.mark.parametrize(("text", "kinds"), list(rows(ENGLISH, KOREAN, JAPANESE, CHINESE)))
def test_a_message_makes_these_claims_however_it_was_saved(text, kinds):
    assert kinds_in(text) == kinds
    assert kinds_in("\ufeff" + text.replace("\n", "\r\n") + "\r\n\r\n") == kinds
    assert kinds_in(unicodedata.normalize("NFD", text)) == kinds
    assert kinds_in(text.upper()) == kinds
