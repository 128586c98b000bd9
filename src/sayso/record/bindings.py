"""What a person's decision is bound to. These hashes are stored, so no release may change them."""

import hashlib
from typing import Any

import msgspec
from msgspec import Struct

from sayso.config import Config, schema
from sayso.git import Change
from sayso.report import Binding

_SALT = "0.1.0"
# The config's keys in record format 1, by table. Any other counts only where it is set, so that a
# release which adds a key ends no approval.
_ALWAYS_HASHED: dict[type, str] = {
    Config: "checks rules guard panel reviewers tiers roles tasks",
    schema.ChecksConfig: "test lint build smoke setup teardown env timeout junit deep_budget",
    schema.HardRule: "message pattern paths",
    schema.GuardConfig: "mode budget review phrases",
    schema.PanelConfig: "allow_same_family timeout max_cost max_calls rules checklist lenses",
    schema.ReviewerConfig: "name agent model command family base_url api_key_env context_tokens",
    schema.Tiers: "trivial low normal high",
    schema.TierConfig: "paths rule reviewers person deep blind",
    schema.Roles: "planner implementer rescue",
    schema.Role: "agent command model family",
    schema.TasksConfig: "max_rounds max_seconds max_cost timeout test_first",
}


def binding_for(change: Change, config: Config) -> Binding:
    return Binding(lasting_key(change.base.id, change.head.id, config))


def lasting_key(*parts: object) -> str:
    """A name for these inputs, to every version of sayso."""
    text = repr((_SALT, lasting_form(parts)))
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:24]


def lasting_form(value: object) -> Any:
    """Plain values, without the config's later keys that are at their defaults."""
    if isinstance(value, Struct):
        always = _ALWAYS_HASHED.get(type(value), "").split()
        return {
            field.name: lasting_form(getattr(value, field.name))
            for field in msgspec.structs.fields(value)
            if field.name in always or getattr(value, field.name) != _default(field)
        }
    if isinstance(value, list | tuple):
        return type(value)(map(lasting_form, value))
    return msgspec.to_builtins(value)


def _default(field: msgspec.structs.FieldInfo) -> object:
    return field.default if field.default_factory is msgspec.NODEFAULT else field.default_factory()
