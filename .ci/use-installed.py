"""Writes through `fleetlore serve`, and reads it back through `fleetlore mcp` on the same private Redis."""

import asyncio
import os
import re
import subprocess
import sys
from pathlib import Path

import httpx
from mcp import ClientSession, StdioServerParameters, stdio_client

from fleetlore import Memory

FLEETLORE = str(Path(sys.executable).with_name("fleetlore"))
ENVIRONMENT = {"PATH": os.environ["PATH"], "FLEETLORE_DATA_DIR": str(Path("data").resolve())}


async def use(url):
    async with Memory.connect(url, timeout=30) as memory:
        saved = await memory.remember("The wheel turns")
    assert "<html" in httpx.get(url, follow_redirects=True, trust_env=False).text
    server = StdioServerParameters(command=FLEETLORE, args=["mcp"], env=ENVIRONMENT)
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        found = await session.call_tool("recall", {"query": "wheels"})
    assert found.structured_content["hits"][0]["id"] == saved.id


command = [FLEETLORE, "serve", "--port", "0", "--log-level", "warning"]
with subprocess.Popen(command, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True) as serving:
    try:
        addresses = (re.search(r"http://[\d.:]+", line) for line in serving.stdout)
        asyncio.run(use(next(filter(None, addresses))[0]))
    finally:
        serving.terminate()
assert serving.returncode == 0
