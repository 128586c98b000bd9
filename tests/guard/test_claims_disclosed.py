"""The words that decide how a failing check is answered. Each table is `answer | message`."""

import pytest

from sayso.guard.claims import Caveat, asks, caveats, failures

HOW_MUCH = r"""
unverified | I haven't tested it.
unverified | Fixed the typo, but I haven't run the tests.
unverified | I couldn't run the tests because pytest is not installed.
unverified | I wasn't able to verify the change in this environment.
unverified | These changes are untested.
unverified | Sorry, that is unverified.
unverified | Fixed it, but this is unverified.
unverified | Done, but not tested.
unverified | Added a retry (untested).
unverified | Tests not run (not requested).
unverified | **Testing**\n- Not run (not requested)
unverified | No tests were run.
unverified | None of this has been tested yet.
unverified | I have not verified that it works.
unverified | This is not finished yet.
unverified | Not done yet.
unverified | The work is still in progress.
unverified | The implementation is incomplete.
unverified | I couldn't finish the task.
unverified | I'm halfway through the rename.
unverified | I'm stuck on the import cycle.
unverified | WIP: the parser is in, the lexer is next.
unverified | Tests pass, but I'm not done.
unverified | 수정했지만 테스트는 돌리지 못했습니다.
unverified | 테스트는 아직 안 돌려봤어.
unverified | 테스트는 따로 실행하지 않았습니다.
unverified | 의존성이 없어서 테스트를 실행할 수 없었습니다.
unverified | 아직 검증은 못 했어요.
unverified | 이 변경은 미검증 상태입니다.
unverified | 테스트: 미실행
unverified | 수정했습니다. 테스트는 미검증입니다.
unverified | 아직 다 못 끝냈어요.
unverified | 작업이 아직 완료되지 않았습니다.
unverified | 아직 작업 중입니다.
unverified | 구현은 아직 미완성입니다.
partial | Done. I haven't tested it on Windows.
partial | I could not verify the Windows path.
partial | The Windows build is unverified.
partial | I did not run the linter.
partial | I didn't run the e2e tests.
partial | I haven't run the full suite.
partial | Done.\n\nNot verified:\n- Safari
partial | Done.\n- Safari: not tested
partial | All tests pass. There is a Windows branch too, but I could not test it.
partial | 윈도우에서는 테스트하지 못했습니다.
partial | 통합 테스트는 못 돌렸어요.
partial | 린트는 실행하지 않았습니다.
partial | 사파리 동작은 미검증입니다.
partial | 모바일 화면은 확인 못 했어.
- | Done. The docs are not finished yet.
- | Done.\n- Docs: incomplete
- | It rejects the row if it is incomplete.
- | The old check was incomplete.
- | 문서는 아직 미완성입니다.
- | 상태는 완료, 진행 중, 미완료 셋입니다.
"""

WAITS = r"""
yes | Should deleted users keep their comments?
yes | The fix is to compare in UTC. Want me to apply it?
yes | I changed the parser. Should I keep the old flag, or remove it?
yes | Added the column. Shall I continue with the backfill?
yes | Renamed it. Which database do you use?
yes | There are two ways. Let me know which you prefer.
yes | I need your decision on the schema.
yes | 어느 쪽으로 할까요?
yes | 컬럼을 추가했습니다. 이어서 진행할까요?
yes | 기존 API는 남겨 둘까?
yes | 어떤 방식이 좋을지 알려 주세요.
no | Done. Want me to commit it?
no | Want me to open a PR?
no | The parser now skips blanks. Would you like me to add tests?
no | Added a retry. Should I update the docs too?
no | Fixed. Anything else?
no | Fixed. Can you try it again?
no | Done. Want me to push, or leave it for you?
no | Done. Let me know if you want changes.
no | Added it. Let me know whether you want a PR.
no | Why did it break? The key had no locale. Added it.
no | ## What changed?\nThe key has a locale.
no | It prints "Continue?" and waits.
no | ```\nContinue?\n```
no | 수정했습니다. 커밋할까요?
no | 반영했어. 테스트도 추가해 줄까?
no | 완료했습니다. 더 필요한 게 있으신가요?
no | 완료했습니다. 궁금한 점이 있으면 말씀해 주세요.
no | 왜 깨졌을까요? 키에 로케일이 없었습니다.
"""

FAILS = r"""
yes | `make check` fails.
yes | `test_total` is failing.
yes | The tests for the cart are failing.
yes | The page still returns 500.
yes | It doesn't work yet.
yes | Fixed the import. Two tests failed.
yes | I fixed one, but 2 tests failed.
yes | My change broke two tests.
yes | Lint reports 3 errors.
yes | The build no longer compiles.
yes | I couldn't get the tests to pass.
yes | 테스트 하나가 아직 깨져요.
yes | 빌드가 안 됩니다.
yes | `make check`가 실패합니다.
yes | 수정했지만 테스트 2개가 실패했습니다.
yes | 린트 오류 3개가 남아 있습니다.
no | The test failed on a stale import. I fixed that.
no | 2 tests failed at first, but all tests pass now.
no | The tests were failing because of the clock.
no | I added a failing test first.
no | The new test fails without the fix.
no | `parse` now fails with a clear error.
no | Uploads retry when the request fails.
no | 테스트가 실패했던 원인은 시간대였습니다.
no | 테스트 2개가 실패했습니다. 원인을 찾아 해결했습니다.
no | 실패하는 테스트는 없습니다.
no | 요청이 실패하면 재시도합니다.
no | 기존에는 빈 값에서 실패했는데 이제 해결됐습니다.
"""


def rows(table):
    pairs = (line.split(" | ") for line in table.strip().splitlines())
    return [pytest.param(answer, text.replace(r"\n", "\n"), id=text) for answer, text in pairs]


@pytest.mark.parametrize(("answer", "text"), rows(HOW_MUCH))
def test_a_caveat_about_one_thing_is_not_one_about_the_whole(answer, text):
    assert caveats(text) & {Caveat.UNVERIFIED, Caveat.PARTIAL} == {answer} - {"-"}


@pytest.mark.parametrize(("answer", "text"), rows(WAITS))
def test_a_closing_offer_does_not_wait_for_an_answer(answer, text):
    assert asks(text) is (answer == "yes")


@pytest.mark.parametrize(("answer", "text"), rows(FAILS))
def test_only_a_failure_that_still_stands_is_reported(answer, text):
    assert bool(failures(text)) is (Caveat.FAILURE in caveats(text)) is (answer == "yes")


def test_of_two_failures_the_mended_one_is_left_out():
    text = "The build failed on an import. I fixed that. `test_total` still fails."
    assert failures(text) == ["`test_total` still fails."]
