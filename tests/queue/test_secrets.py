"""Jobs are screened, and their results name no secret."""

import pytest

from fleetlore import Memory, errors
from tests.made_up import MadeUp

TOKEN = MadeUp().github_token()


async def test_a_job_leaves_no_trace_of_a_secret(rig):
    rig.start()
    await rig.memory.configure(secrets="redact")
    saved = await rig.call(
        Memory.append_checkpoint, f"Uses {TOKEN}", "For deploys.", "normal", "k", user_id="ann"
    )
    assert "GitHub token" in saved.warnings[0]
    await rig.memory.configure(secrets="reject")
    with pytest.raises(errors.SecretFound, match=r"metadata: .*GitHub token"):
        await rig.call(Memory.remember, "A fact", metadata={TOKEN: 1})
    assert rig.keys_holding(TOKEN[4:]) == []
