"""Secrets in each provider's form, and look-alikes that are none, made up when they are asked for."""

import base64
import json
import random
import string
import textwrap
import uuid

ALNUM = string.ascii_letters + string.digits
URL_SAFE, BASE64, HEX = ALNUM + "-_", ALNUM + "+/", "0123456789abcdef"
UPPER = string.ascii_uppercase + string.digits

SENTENCES = [
    "{}",
    "Use {} for the staging deploy.",
    "Tried again with `{}`, and it worked",
    "The value is {}.",
    'Its settings were {{"value": "{}", "retries": 3}}',
    "export VALUE={}\nmake deploy",
    "请使用{}登录",
]
CARD_SENTENCES = [
    "{}",
    "Her card is {}, and it expires 04/29.",
    "Paid with Visa {}",
    "They read out {} twice",
]
ORDER_SENTENCES = [
    "Order {} has shipped.",
    "Refunded order #{} in full",
    "Invoice no. {}",
    '{{"order_id": "{}"}}',
]


class MadeUp:
    def __init__(self, seed=0):
        self.random = random.Random(seed)

    def chars(self, count, alphabet=ALNUM):
        return "".join(self.random.choices(alphabet, k=count))

    def digits(self, count):
        return self.chars(1, "123456789") + self.chars(count - 1, string.digits)

    def uuid(self):
        return str(uuid.UUID(int=self.random.getrandbits(128), version=4))

    def password(self):
        return (
            self.chars(4)
            + self.chars(1, "!#%*^@")
            + self.chars(3, ALNUM + "!#$%*^@")
            + self.digits(2)
            + self.chars(2)
        )

    def github_token(self):
        return "ghp_" + self.chars(36)

    def card(self, start="4", length=16, separator=""):
        body = start + self.chars(length - len(start) - 1, string.digits)
        total = sum(sum(divmod(int(digit) * (2 - i % 2), 10)) for i, digit in enumerate(body[::-1]))
        number = body + str(-total % 10)
        parts = textwrap.wrap(number, 4) if length == 16 else [number[:4], number[4:10], number[10:]]
        return separator.join(parts)

    def private_key(self, kind="RSA "):
        name = f"{kind}PRIVATE KEY{' BLOCK' * (kind == 'PGP ')}"
        body = "\n".join(textwrap.wrap(self.chars(300, BASE64), 64))
        return f"-----BEGIN {name}-----\n{body}\n-----END {name}-----"

    def web_token(self):
        parts = [{"alg": "HS256", "typ": "JWT"}, {"sub": self.digits(8), "exp": int(self.digits(10))}]
        encoded = [base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in parts]
        return ".".join([*encoded, self.chars(43, URL_SAFE)])

    def keys(self):
        """One of each form, by name."""
        c, d, pick = self.chars, self.digits, self.random.choice
        return {
            "OpenAI, project": f"sk-proj-{c(156, URL_SAFE)}",
            "OpenAI, service account": f"sk-svcacct-{c(156, URL_SAFE)}",
            "OpenAI, user": f"sk-{c(48)}",
            "Anthropic": f"sk-ant-{pick(['api03', 'admin01'])}-{c(93, URL_SAFE)}AA",
            "OpenRouter": f"sk-or-v1-{c(64, HEX)}",
            "Groq": f"gsk_{c(52)}",
            "xAI": f"xai-{c(80)}",
            "Perplexity": f"pplx-{c(48)}",
            "Hugging Face": f"hf_{c(34, string.ascii_letters)}",
            "Replicate": f"r8_{c(37)}",
            "AWS, key id": pick(["AKIA", "ASIA"]) + c(16, string.ascii_uppercase + "234567"),
            "Google, API key": f"AIza{c(35, URL_SAFE)}",
            "Google, client secret": f"GOCSPX-{c(28, URL_SAFE)}",
            "Google, access token": f"ya29.{c(160, URL_SAFE)}",
            "Gemini": f"AQ.{c(50, URL_SAFE)}",
            "Azure, key": f"{c(52)}JQQJ99{c(26)}",
            "GitHub, app": f"ghs_{d(6)}_{self.web_token()}",
            "Slack, browser": f"xoxc-{d(12)}-{d(13)}-{d(13)}-{c(64, HEX)}",
            "Azure, client secret": f"{c(3)}8Q~{c(34, URL_SAFE)}",
            "DigitalOcean": f"dop_v1_{c(64, HEX)}",
            "Databricks": f"dapi{c(32, HEX)}",
            "GitHub": f"gh{pick('pousr')}_{c(36)}",
            "GitHub, fine-grained": f"github_pat_{c(22)}_{c(59)}",
            "GitLab": f"glpat-{c(20, URL_SAFE)}",
            "npm": f"npm_{c(36)}",
            "PyPI": f"pypi-AgEI{c(150, URL_SAFE)}",
            "Docker": f"dckr_pat_{c(27, URL_SAFE)}",
            "Vault": f"hvs.{c(90, URL_SAFE)}",
            "Terraform": f"{c(14)}.atlasv1.{c(67)}",
            "Stripe": f"{pick('sr')}k_{pick(['live', 'test'])}_{c(pick([24, 99]))}",
            "Stripe, webhook": f"whsec_{c(32)}",
            "Shopify": f"shpat_{c(32, HEX)}",
            "Square": f"sq0atp-{c(22, URL_SAFE)}",
            "Slack": f"xox{pick('bp')}-{d(12)}-{d(13)}-{c(24)}",
            "Slack, webhook": f"hooks.slack.com/services/T{c(10, UPPER)}/B{c(10, UPPER)}/{c(24)}",
            "Telegram": f"{d(10)}:AA{c(33, URL_SAFE)}",
            "Twilio": f"SK{c(32, HEX)}",
            "SendGrid": f"SG.{c(22, URL_SAFE)}.{c(43, URL_SAFE)}",
            "Mailchimp": f"{c(32, HEX)}-us{d(2)}",
            "Atlassian": f"ATATT3{c(186, URL_SAFE)}",
            "Linear": f"lin_api_{c(40)}",
            "Notion": f"ntn_{d(11)}{c(35)}",
            "Airtable": f"pat{c(14)}.{c(64, HEX)}",
            "Postman": f"PMAK-{c(24, HEX)}-{c(34, HEX)}",
            "fleetlore": f"fl_{c(48, HEX)}",
            "JSON web token": self.web_token(),
            "private key": self.private_key(pick(["", "RSA ", "EC ", "OPENSSH ", "ENCRYPTED ", "PGP "])),
        }

    def secrets(self):
        """One of each form in a sentence: its name, the sentence, and the part that must not be stored."""
        c, pick = self.chars, self.random.choice
        for name, key in self.keys().items():
            yield name, pick(SENTENCES).format(key), key
        for name, setting, value in [
            ("AWS, secret key", "aws_secret_access_key = {}", c(40, BASE64)),
            ("Azure, storage key", "AccountName=logs;AccountKey={};", c(86, BASE64) + "=="),
            ("a labelled key", pick(["API_KEY={}", '"apiKey": "{}"', "our API key is {}"]), c(32, HEX)),
            ("bearer token", pick(["Authorization: Bearer {}", "-H 'authorization: bearer {}'"]), c(32)),
            ("basic login", "Authorization: Basic {}", c(24, BASE64)),
            ("password in a URL", pick(["postgres://app:{}@db/main", "redis://:{}@cache:6379"]), c(12)),
            ("password with signs", "https://ci:{}@git.example/x.git", c(4) + c(6, ALNUM + "!@#%&*") + c(2)),
            (
                "password in a setting",
                pick(["password: {}", "DB_PASS={}", "password is `{}`"]),
                self.password(),
            ),
            ("password in an option", pick(["tool --password {} -v", "tool --password={}"]), self.password()),
            ("password for curl", "curl -s -u admin:{} https://ci.example", self.password()),
            ("password for mysql", "mysql -h db -u root -p{} shop", self.password()),
            ("a key by its name", pick(["SIGNING_KEY={}", "SECRET_KEY = '{}'"]), c(12) + self.password()),
            ("token in an option", "deploy --token {} --yes", c(32)),
            ("Azure, SAS", "https://x.blob.example/a?sv=2031&sig={}&se=2031", c(43) + "%3D"),
            ("Docker's login", '{{"auth": "{}"}}', base64.b64encode(f"ci:{c(16)}".encode()).decode()),
            ("kubeconfig", pick(["user:\n  token: {}", "client-key-data: {}"]), c(120, BASE64)),
            ("password in a query", "jdbc:mysql://db/main?user=app&password={}", c(12)),
        ]:
            yield name, setting.format(value), value
        for name, start, length in [
            ("Visa", "4", 16),
            ("Mastercard", pick(["51", "55", "2221", "2720"]), 16),
            ("American Express", pick(["34", "37"]), 15),
            ("Discover", pick(["6011", "65"]), 16),
        ]:
            number = self.card(start, length, separator := pick(["", " ", "-"]))
            yield name, pick(CARD_SENTENCES if separator else CARD_SENTENCES[1:3]).format(number), number

    def look_alikes(self):
        """One of each sort in a sentence, by name."""
        c, d, pick = self.chars, self.digits, self.random.choice
        order = pick(
            [
                d(self.random.randint(6, 19)),
                d(16),
                f"{d(3)}-{d(7)}-{d(7)}",
                f"ORD-{d(16)}",
                "-".join(d(4) for _ in range(4)),
            ]
        )
        return {
            "commit hashes": pick(SENTENCES).format(c(pick([7, 12, 40, 64]), HEX)),
            "UUIDs": pick(SENTENCES).format(pick([str, str.upper])(self.uuid())),
            "order numbers": pick(ORDER_SENTENCES).format(order),
        }
