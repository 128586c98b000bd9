"""Claims to have committed and pushed, held against a real repository."""

from sayso.git import Repository, Tree, between, working_tree
from sayso.guard.claims import Claim, ClaimKind
from sayso.guard.evidence import Assessment, ClaimCause, ClaimStatus
from sayso.guard.evidence.from_git import against_git

NO_RUN, STALE, RED = "unsupported no-run", "unsupported stale", "contradicted failed"
PASSED = "supported passed"


def since(project, first, base=None):
    """How claims stand now, in a conversation that began at one commit."""
    repository = Repository.find(project.root)
    head, _ = working_tree(repository)
    change = between(repository, base or Tree.of(repository, first).id, head.id)
    change.head_commit = repository.resolve("HEAD")

    def stands(actions, before=NO_RUN, *commits):
        standing, cause = before.split()
        claim = Claim(ClaimKind.SHIPPED, "", actions=tuple(actions.split()), commits=commits)
        prior = Assessment(claim, ClaimStatus(standing), ClaimCause(cause), "", ran="git")
        after = against_git(prior, change, first)
        assert before != RED or after.ran == "git"  # its own words are the better evidence
        return f"{after.standing} {after.cause}"

    return stands


def head(project):
    return Repository.find(project.root).resolve("HEAD")


def test_claims_follow_the_work_from_edit_to_commit_to_push(project):
    project.commit({"cart.py": "1"})
    first = head(project)
    assert since(project, first)("committed") == PASSED  # in an earlier conversation

    project.write({"cart.py": "2"})
    stands = since(project, first)
    assert stands("committed") == stands("") == stands("committed", RED) == RED
    assert stands("committed", PASSED) == PASSED  # perhaps in another repository
    assert stands("committed", STALE) == STALE
    assert stands("merged") == NO_RUN
    assert stands("committed", NO_RUN, "abc1234") == RED
    assert stands("committed", STALE, "abc1234") == STALE
    assert stands("committed", NO_RUN, first[:8]) == PASSED

    edited = working_tree(Repository.find(project.root))[0].id
    stands = since(project, first, base=edited)  # as if the user had made the edit
    assert (stands("committed"), stands("pushed")) == (NO_RUN, RED)

    project.commit()
    project.write({"cart.py": "3"})
    stands = since(project, first)
    assert stands("committed") == PASSED
    assert stands("committed", RED) == RED
    assert stands("committed", NO_RUN, "abc1234") == stands("committed merged") == NO_RUN
    assert stands("pushed") == RED
    assert stands("pushed", "unsupported running") == "unsupported running"

    project.git("update-ref", "refs/remotes/origin/main", "HEAD")
    assert since(project, first)("committed pushed") == PASSED
