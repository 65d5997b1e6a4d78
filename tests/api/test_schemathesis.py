import asyncio
import os
import sys

from tests.web import serve

# For a longer run: FLEETLORE_TEST_EXAMPLES=100 pytest --timeout 0 tests/api/test_schemathesis.py
EXAMPLES = os.environ.get("FLEETLORE_TEST_EXAMPLES", "2")
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


async def test_generated_requests_get_documented_answers(real_world, tmp_path):
    options = f"--seed 1 --max-examples {EXAMPLES} --phases fuzzing --checks {CHECKS} --no-color"
    async with serve(real_world.store) as url:
        run = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "schemathesis.cli", "run", f"{url}/openapi.json", *options.split()),
            cwd=tmp_path,
            stdout=asyncio.subprocess.PIPE,
        )
        report, _ = await run.communicate()
    assert run.returncode == 0, report.decode()
    assert (await real_world.connect().list_spaces()).spaces, "no generated write was accepted"
