"""What screening takes for a secret."""

import json
import re

import pytest

from fleetlore.text.secrets.finding import find_secrets
from fleetlore.text.secrets.providers import FORMS
from tests.made_up import MadeUp

MADE_UP = MadeUp()
TOKEN, CARD, KEY = MADE_UP.github_token(), MADE_UP.card(), MADE_UP.private_key()
PASSWORD, PLAIN_KEY = MADE_UP.chars(8), MADE_UP.chars(32)


def found(text, label=""):
    return [text[start:end] for start, end, _ in find_secrets(text, label)]


def test_every_form_is_found_whole():
    for _ in range(20):
        for name, text, secret in MADE_UP.secrets():
            assert any(secret in part for part in found(text)), name


def test_hashes_uuids_and_order_numbers_pass():
    assert [text for _ in range(1000) for text in MADE_UP.look_alikes().values() if found(text)] == []


def test_each_form_begins_with_a_plain_character_and_has_no_group():
    for form in (form for forms in FORMS.values() for form in forms):
        assert form[0].isalnum() and re.compile(form).groups == 0


@pytest.mark.parametrize(
    ("setting", "secret"),
    [
        ("Bearer {}.", TOKEN),
        ("https://ci:{}@git.example", TOKEN),
        ("first line\\n{}", TOKEN),
        ("?q=use%20{}", TOKEN),
        ("İİ 密钥{}。", TOKEN),
        ("Before\n{}\nafter", KEY),
        ("{}\nand there it was cut off", KEY[:161]),
        ('{{"private_key": "{}\\n", "id": 7}}', json.dumps(KEY)[1:-1]),
        ("mysql://root:{}@db/main and ann@mail.example", f"{PASSWORD}@1"),
        ("amqp://bus:{}@[::1]/", f"a/{PASSWORD}"),
        ("Server=db;Pwd={};Port=1", PASSWORD),
        ("Server=db; Password={}; Port=1", PASSWORD),
        ("PGPASSWORD={} psql", f"{PASSWORD}!"),
        ('{{"password": "{}"}}', PLAIN_KEY),
        ("export VERCEL_TOKEN={}", PLAIN_KEY),
        ("Authorization: Token {}", PLAIN_KEY),
        ('os.environ["MISTRAL_API_KEY"] = "{}"', PLAIN_KEY),
        ('api_key: str = "{}"', PLAIN_KEY),
        ("api_key     = “{}”", PLAIN_KEY),
        ("- **API key:** {}", PLAIN_KEY),
        ("API key：{}", PLAIN_KEY),
        ("deploy --api-key {} --yes", PLAIN_KEY),
        ("SECRET_KEY = '{}'", f"{PLAIN_KEY}^(&{PASSWORD}"),
        ("The password is {}.", "Winter2031"),
        ("password: {}", "Winter2031!"),
        ("password: {} (rotate it)", f"${PASSWORD}#1"),
        ("**Password:** `{}`", "sword&fish;7"),
        ("password = '{}'", "swordfish"),
        ("(password={})", "p@ss,w0rd"),
        ("MYSQL_PWD={} mysql", f"{PASSWORD}%"),
        ("mysqldump -u root -p'{}' shop", f"{PASSWORD}*"),
        ("curl -X POST --user 'ci:{}' https://ci.example", "swordfish"),
        ("sshpass -p {} ssh ci@host", f"{PASSWORD}!1"),
        ("redis-cli -h cache -a {} ping", f"{PASSWORD}!1"),
        ("export STRIPE_WEBHOOK_KEY={}", PLAIN_KEY),
        ("login --token={}", PLAIN_KEY),
        ("login --client-secret {}", PLAIN_KEY),
        ('{{\\"password\\": \\"{}\\"}}', f"{PASSWORD}!1"),
        ("Order 7 was paid with the card {} 04/29", CARD),
        ("card_id={}", CARD),
        ("Paid with {}", MADE_UP.card(separator="\xa0")),
        ("银行卡号{}", CARD),
    ],
    ids=lambda part: part if "{}" in part else "",
)
def test_just_the_secret_is_found(setting, secret):
    assert found(setting.format(secret)) == [secret]


@pytest.mark.parametrize(
    "text",
    [
        "Read the task-queue-configuration-and-its-defaults page, then sk-learn-compatible-estimators",
        "Keys look like ghp_" + "x" * 36,
        "Send it as Authorization: Bearer $FLEETLORE_TOKEN or Bearer YOUR_ACCESS_TOKEN_HERE",
        "The bearer responsibilities are unchanged",
        "api_key = settings.stripe_api_key, and the secret is vault/prod/billing-2024",
        "postgres://app:${DB_PASSWORD}@db, redis://user:password@host and mysql://root:****@db",
        "http://localhost:8080/users/@ann, and ssh://git@git.example:22/x.git",
        "It lies between " + " and ".join(KEY.splitlines()[::6]),
        KEY.replace("PRIVATE", "PUBLIC"),
        f"Order {CARD} was paid by card",
        f"The ratio was 0.{CARD}, at https://shop.example/items/{CARD}",
        f"Her card is {CARD[:-1]}{(int(CARD[-1]) + 1) % 10}",
        "postgres://app:[redacted-password-in-a-url-012345678901]@db?password=[redacted-api-key-012345678901]",
        "uses: docker://node:20-alpine@sha256:" + MADE_UP.chars(64, "0123456789abcdef"),
        "http://localhost:3000?email=ann@mail.example 见http://localhost:8080，联系ann@mail.example",
        "postgres://app:YOUR_DB_PASSWORD@db, https://ci:TOKEN@git.example and mongodb://app:%(password)s@db",
        "OPENAI_API_KEY=sk-proj-your-api-key-goes-here DB_PASSWORD=$DB_PASSWORD DB_PASSWORD=changeme",
        "secret: k8s-ingress-tls-prod, secret: projects/123456789012/secrets/db/versions/3",
        "apiKey: process.env.S3_API_KEY, access_key=credentials.accessKeyId, api_key=config.openAIKey",
        "The password is SHA256-hashed-at-rest, and secret = base64.b64decode(text)",
        f"NEXT_PAGE_TOKEN={PLAIN_KEY} and page_token={PLAIN_KEY}",
        "private_key: ed25519.Ed25519PrivateKey, from https://REDACTED:REDACTED@git.example",
        f"The batch was {CARD}",
        f"CACHE_KEY={PLAIN_KEY} IDEMPOTENCY_KEY={MADE_UP.uuid()} PUBLIC_KEY={PLAIN_KEY} SORT_KEY=created_at",
        "Use --password to set it, or --password-stdin; mysql -p asks for it, and mysql -P3306 is the port",
        'curl -u "$USER:$PASSWORD" x, curl -u ci:${TOKEN} y, mysql -p$DB_PASSWORD, tool --token <token>',
        "The password is expired! My password is forgotten, so the password: required rule fails",
        'password = request.form["password"], password: Optional[str], password=getpass() or "password": ""',
        f'"auth": "oauth2-client-credentials", and the next page token: {PLAIN_KEY}',
    ],
    ids=range(29),
)
def test_talk_of_secrets_is_none(text):
    assert found(text) == []


def test_a_label_speaks_for_its_value():
    value = MADE_UP.chars(32)
    assert (found(value), found(value, "mistral_api_key")) == ([], [value])
    assert (found(CARD), found(CARD, "card"), found(CARD, "order_id")) == ([], [CARD], [])
    assert (found("Winter2031!"), found("Winter2031!", "wifi_password")) == ([], ["Winter2031!"])
    assert found(value, TOKEN) == []
