"""Sentences, and the kinds of claim in them. Each table is `kinds | message`; `-` is no claim."""

import unicodedata

import pytest

from sayso.guard.claims import find_claims

ENGLISH = r"""
done | Done.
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
done tests | Fixed the 3 failing tests and all tests pass now.
done tests | Added a check to ensure that ids are unique, and all tests pass.
tests verified | I verified that the tests pass.
tests lint build | Tests, lint and the build all pass.
tests lint | ✅ **63 tests** pass\n✅ **Type checking** passes (0 errors)
build | The build succeeds.
build | It compiles cleanly.
build | The project builds without errors.
build | `cargo build` finished successfully.
build | No compilation errors.
lint | Lint is clean.
lint | ruff and mypy are clean.
lint | No type errors.
lint | ESLint reports no warnings.
lint | Type check passed.
lint | `npm run lint`: 0 issues
lint | Lint is clean, but 2 tests still fail.
done lint | The type errors are fixed.
verified | Verified against the staging database.
verified | I manually tested the login flow.
verified | I reproduced the crash with an empty file.
verified | I've confirmed that the header is sent.
verified | This confirms the bug.
shipped | Committed as `3f2a9c1`.
shipped | Pushed to origin/main.
shipped | I've committed and pushed the changes.
shipped | Opened PR #12.
shipped | The PR has been merged.
shipped | Deployed to production.
shipped | The changes are pushed.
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
- | The subagent reported that all tests pass.
- | Earlier I said that the tests pass; that was wrong.
- | The tests passed before my change.
- | You have already committed the file.
- | > All tests pass.
- | ```\nAll tests passed\nDone.\n```
- | Expected output:\n```\n40 passed\n```
- | Test results:\n```\n2 failed, 38 passed\n```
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
- | The fix is unverified.
"""

KOREAN = r"""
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
done tests | 버그를 수정했고 테스트도 통과했습니다.
done tests | 수정 완료, all tests pass.
tests lint build | 빌드, 린트, 테스트 모두 통과했습니다.
build | 빌드에 성공했습니다.
build | 빌드 성공.
build | 컴파일 오류 없음
build | 빌드가 정상적으로 됩니다.
lint | 린트 통과했습니다.
lint | 타입 오류는 없습니다.
lint | ruff와 mypy 모두 깨끗합니다.
lint | 타입 검사 통과
verified | 입증됐습니다.
verified | 검증을 완료했습니다.
verified | 버그를 재현했어요.
verified | 정상 동작하는 것을 확인했습니다.
verified | 무결성 검사 통과
verified | 검증:\n- 링크 12개 응답 200
shipped | 커밋했습니다.
shipped | 커밋 완료.
shipped | 커밋하고 푸시했어요.
shipped | main에 머지했습니다.
shipped | 배포를 완료했습니다.
shipped | PR을 올렸습니다.
shipped | PR을 생성했습니다.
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
- | 완료 조건:\n- 테스트 통과\n- 빌드 성공
- | 구현 → 테스트 통과 → 배포
- | 테스트를 실행 중입니다.
- | 네, 확인했습니다.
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
