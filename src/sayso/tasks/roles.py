"""The agents of a task, and the rule that reviewers are not of their family."""

from collections.abc import Sequence

from sayso.agents import AGENTS
from sayso.config import roles, schema
from sayso.errors import UsageError
from sayso.llm import Description, ModelClient, families, script_paths
from sayso.panel.select import PASS_AUTHOR, choose, rules_for
from sayso.report import Tier
from sayso.tasks.context import TaskContext
from sayso.tasks.machine import State
from sayso.tasks.model import Task


def agent(job: TaskContext, name: str) -> ModelClient:
    role: schema.Role | None = getattr(job.config.roles, name)
    if role is None:
        raise UsageError(
            f'No {name} is set. Run "sayso config set {name} AGENT" ({", ".join(AGENTS)}), '
            f"or commit [roles.{name}] in sayso.toml before the task is made."
        )
    if role.command is None:
        return ModelClient(schema.ReviewerConfig(name, role.agent, role.model, family=role.family))
    family = role.family or families.of_model(role.model or "")
    layer = roles.deciding(roles.task_layers(job.base, job.config_file), name)
    command = script_paths.for_role(role.command, job.base, layer)
    return ModelClient(schema.ReviewerConfig(name, command=command, family=family))


def plans(job: TaskContext, task: Task) -> bool:
    return job.config.roles.planner is not None and task.tier is not Tier.TRIVIAL


def require_a_sound_set_up(job: TaskContext, task: Task) -> None:
    """Refuse, before anything is paid for, a task that could never be reviewed."""
    names = ["implementer", *(["planner"] if task.phase is State.PLAN and plans(job, task) else [])]
    for name in names:
        about = agent(job, name).describe()
        if about.problem:
            raise UsageError(f"The {name} cannot start. {about.problem}")
        if rules_for(task.tier or Tier.NORMAL, job.config, None, author_known=True).seats:
            _require_a_reviewer(job, name, about.family)


def _require_a_reviewer(job: TaskContext, role: str, family: str | None) -> None:
    if problem := no_reviewer(
        job, [family] if family else [], f'Set "family" under [roles.{role}]'
    ):
        raise UsageError(f"Nobody can review the {role}'s work. {problem}")
    others = [each for each in _reviewers(job) if each.family != family]
    if others and all(each.problem for each in others):
        raise UsageError(f"The reviewer {others[0].name} cannot start. {others[0].problem}")


def no_reviewer(job: TaskContext, authors: Sequence[str], remedy: str = PASS_AUTHOR) -> str:
    """Why no reviewer may judge these families' work; empty if one may."""
    if not job.config.reviewers:
        return 'No reviewers are set. Run "sayso config set reviewers AGENT", or "sayso init".'
    return choose(_reviewers(job), authors, 1, job.config.panel.allow_same_family, remedy).problem


def _reviewers(job: TaskContext) -> list[Description]:
    return [ModelClient(each).describe() for each in job.config.reviewers]
