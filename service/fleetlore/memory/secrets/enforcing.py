"""Runs a write that holds a secret. Only such a write reads the policy, before anything is sent."""

from secrets import token_hex
from typing import Any

from fleetlore.contract.operation import Operation
from fleetlore.errors import InvalidArgument, TooLarge
from fleetlore.memory.call import Call
from fleetlore.memory.reading.lookup import locate
from fleetlore.memory.secrets import screening
from fleetlore.memory.spaces.scripts import status
from fleetlore.store.scripts import Step, script
from fleetlore.store.values import Escaped
from fleetlore.text.secrets.finding import may_be_labelled


@script
def _was_done(key_digest: str | bytes, user: Escaped) -> bool:
    """Whether a write with this key has a reply to give again."""


@script
def keep_salt(salt: bytes) -> bytes:
    """Gives the space's salt, which is this one if it had none."""


def new_salt() -> bytes:
    return token_hex(16).encode()


def needs_label(operation: Operation[..., Any], arguments: dict[str, Any]) -> bool:
    """Whether it is a correction that the stored fact's key may show to be a secret."""
    return operation.name == "update" and may_be_labelled(arguments["text"] or "")


async def enforce(operation: Operation[..., Any], call: Call, arguments: dict[str, Any]) -> Any:
    labelled = arguments
    if needs_label(operation, arguments):
        (found,) = await locate(call.space, [arguments["id"]], call.reach)
        labelled = arguments | {"key": found and found.named.body.get("key")}
        call.secrets = [each for each in screening.findings(labelled) if each.argument != "key"]
    root = (await call.space.run(status())).root
    refusal, has_written = screening.refusal(call.secrets, root), False

    async def send(step: Step[Any]) -> Any:
        nonlocal has_written
        # A write that was taken under an earlier policy is still answered as a replay.
        user = call.caller.user(arguments.get("user_id"))
        if refusal and not await call.space.run(_was_done(call.once.key, user)):
            raise refusal
        has_written = True
        return await call.space.send(step, True)

    if call.secrets and root.policy.secrets in ("redact", "reject"):
        salt = root.salt if root.salt or refusal else await call.space.run(keep_salt(new_salt()))
        arguments = arguments | screening.redacted(labelled, call.secrets, salt)
    if root.policy.secrets == "redact":
        check_limits(operation, arguments | {"idempotency_key": call.key})
    call.send = send
    result = await call.handle(operation.name, arguments)
    if has_written:
        result.warnings += screening.warnings(call.secrets, root)
    return result


def check_limits(operation: Operation[..., Any], redacted: dict[str, Any]) -> None:
    """A marker may be longer than its secret."""
    try:
        operation.parse(redacted)
    except (InvalidArgument, TooLarge) as error:
        raise type(error)(f"With markers in place of its secrets, {error.message}") from None
