"""A server on loopback, a proxy that ends TLS before it, and headless Chromium."""

import asyncio
import shutil
import socket
import ssl
import tempfile
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime, timedelta

import uvicorn
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from playwright.async_api import async_playwright, expect

CHROMIUM = shutil.which("chromium")
expect.set_options(timeout=30_000)


@asynccontextmanager
async def serving(app):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, lifespan="off", ws="none", log_config=None))
        running = asyncio.create_task(server.serve([listener]))
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            await running


@asynccontextmanager
async def behind_tls(url):
    """It adds no header, so nothing but the browser tells the server of TLS."""
    writers = []

    async def pipe(reader, writer):
        writers.append(writer)
        with suppress(OSError):
            while data := await reader.read(65536):
                writer.write(data)
                await writer.drain()
        writer.close()

    async def forward(reader, writer):
        answers, requests = await asyncio.open_connection("127.0.0.1", int(url.rpartition(":")[2]))
        await asyncio.gather(pipe(reader, requests), pipe(answers, writer))

    async with await asyncio.start_server(forward, "127.0.0.1", 0, ssl=_self_signed()) as proxy:
        try:
            yield f"https://127.0.0.1:{proxy.sockets[0].getsockname()[1]}"
        finally:
            for writer in writers:
                writer.transport.abort()


def _self_signed():
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=127.0.0.1")
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(days=1))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with tempfile.NamedTemporaryFile() as file:
        file.write(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
        file.write(certificate.sign(key, hashes.SHA256()).public_bytes(Encoding.PEM))
        file.flush()
        context.load_cert_chain(file.name)
    return context


@asynccontextmanager
async def chromium():
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(
            executable_path=CHROMIUM,
            args=["--disable-background-networking", "--no-proxy-server", "--disable-gpu"],
        )
        try:
            yield browser
        finally:
            await browser.close()


def control(page, name):
    return page.locator("a, button, summary").get_by_text(name, exact=True).last


async def settled(page):
    """Waits out a page that only asks again."""
    await page.wait_for_load_state()
    await expect(page.locator("main:not(:has(.waiting))")).to_be_visible()


async def press(page, *names):
    for name in names:
        await control(page, name).click()
        await settled(page)


async def go(page, section):
    await page.get_by_label("Sections").get_by_text(section).click()
    await settled(page)


async def fill(page, **fields):
    """By their labels, with underscores for spaces."""
    for label, value in fields.items():
        await page.get_by_label(label.replace("_", " "), exact=True).fill(value)


async def sign_in(page, secret):
    await fill(page, Token=secret)
    await press(page, "Sign in")
