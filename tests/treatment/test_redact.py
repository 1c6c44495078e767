"""The shapes of secret that are masked, and their look-alikes that are not."""

import base64
import hashlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from contextbath.treatment.redact import MASK, redact

VALUES = ["Zq8xT3vLm9Kd41Rw", "hunter2hunter2", "Tr0ub4dor.and3x", "/k9Fh2+Lq/7Zp0aXw", "7f3a9c1e5b2d8f60a4c7"]
TOKEN = "ghp_" + "a1B2" * 9
RED, PLAIN = "\x1b[01;31m\x1b[K", "\x1b[m\x1b[K"
KEY_LINES = [base64.b64encode(hashlib.sha384(bytes([n])).digest()).decode() for n in range(4)] + ["Qx7w=="]
NAMED = [
    "DB_PASS={}",
    "export SECRET_KEY_BASE={}",
    "DB_PASSWORD_PROD={}",
    "STRIPE_API_KEY_2={} make deploy",
    "PGPASSWORD={} psql",
    'password      = "{}"',
    "password\t= {}",
    "aws_secret_access_key = {}",
    "  password: {}",
    "client_secret: '{}'",
    '{{"accessToken": "{}", "expires": 3600}}',
    r"{{\"api_key\": \"{}\"}}",
    r'{{"out": "ready\nDB_PASS={}\nnext"}}',
    'config["password"] = "{}"',
    "'password' => '{}',",
    'apiKey := "{}"',
    'password: str = "{}"',
    "<password>{}</password>",
    "- name: DB_PASSWORD\n  value: {}",
    "**Password:** {}",
    "Server=db;Password={};Database=shop",
    "https://example.org/feed?access_token={}&page=2",
    "The password is {}.",
    "deploy --password {} --force",
    "deploy --token={}",
    '["login", "--password", "{}"]',
    "CREATE ROLE app WITH PASSWORD '{}';",
    "alter user app with password '{}';",
    "CREATE USER app IDENTIFIED BY '{}';",
    "postgres://app:{}@db/shop",
    "smtp://ana@example.org:{}@mail.example.org:587",
    "curl -s -u admin:{} localhost",
    "mysql -u root -p{} shop",
    f"DB_{RED}PASS{PLAIN}WORD={{}}",
    r"DB_\u001b[31mPASSWORD\u001b[0m={}",
]


@pytest.mark.parametrize("shape", NAMED)
def test_only_the_value_is_masked(shape):
    assert [redact(shape.format(value)) for value in VALUES] == [shape.format(MASK)] * len(VALUES)
    assert redact(shape.format(MASK)) == shape.format(MASK)


@pytest.mark.parametrize(
    ("shape", "value"),
    [
        ("DB_PASS={}", "swordfish"),
        ("DB_PASS={}", "correct.horse.battery"),
        ("DB_PASS={}", "a,b;c&d9"),
        ("POSTGRES_PASSWORD: {}", "swordfish"),
        ("password = {}", "hunter2"),
        ("password: {}, user: ana", "password123"),
        ('passphrase = "{}"', "correct horse battery staple"),
        ('password = "{}"', "it's #1!"),
        ("WITH PASSWORD '{}'", "swordfish"),
        ("redis://:{}@cache", "p@ss"),
        ("MAPS_KEY={}", "Zq8xT3vLm9Kd41Rw"),
        ("token={}", "a1B2" * 500),
        ("Authorization: bearer {}", "7" + "abcd" * 6),
        ("Authorization: Basic {}", "YWRtaW46aHVudGVyMg=="),
        ("Authorization: Token {}", "9944b09199c62bcf9418ad846dd0e4bbdfc6ee4b"),
        (r'{{"log": "one\n{}\ntwo"}}', TOKEN),
        ("next=%2Fin%3Fkey%3D{}", TOKEN),
        ("Use {} now", f"{TOKEN[:9]}{RED}{TOKEN[9:20]}{PLAIN}{TOKEN[20:]}"),
        (f"{RED}ok{PLAIN} İ {RED}{{}}{PLAIN}", TOKEN),
        ("Use {}.", "sk-ant-api03-" + "Xy7_k-Qm2" * 9),
        ("Use {}.", "sk-lf-0b9d6c1e-52f7-4a3c-9e81-7c2f5d0a4b6e"),
        ("id {}", "AKIA" + "Q7RT" * 4),
        ("jwt {}", "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJlMTIz"),
    ],
)
def test_other_shapes(shape, value):
    assert redact(shape.format(value)) == shape.format(MASK)


@pytest.mark.parametrize("prefix", ["", "+", "-", "> ", "    12\t", "12→", "keys/id.pem:7:", "2026-01-05T10:00:01.2Z "])
@pytest.mark.parametrize("headers", [[], ["Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC,0A1B", ""]])
def test_a_private_key_whose_lines_have_a_prefix(prefix, headers):
    lines = ["-----BEGIN RSA PRIVATE KEY-----", *headers, *KEY_LINES, "-----END RSA PRIVATE KEY-----", "Build passed."]
    text = "\n".join(prefix + line for line in lines)
    for form in (text, json.dumps(text, ensure_ascii=False), text.replace("\n", "\r\n"), text[: text.index("Qx7w")]):
        masked = redact(form)
        assert not any(line[:6] in masked or line[-6:] in masked for line in KEY_LINES)
        assert ("Build passed." in masked) == ("Build passed." in form)
        assert redact(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        'print("Enter password: ", end="")',
        "answer = input('Password: ').strip() or 'none given'",
        'log("token="+token+"&user=1")',
        "self.password = new_password2",
        "this.token = t0ken2use;",
        "password = hashedPassword2",
        "connect(user=name, password=db_password1)",
        "password = form.password",
        "token = oauth2.token",
        "secret = base64.b64decode(raw)",
        "private_key: Ed25519PrivateKey",
        "def sign(secret_key: X25519SecretKey, token: OAuth2Token):",
        "secretKey: Uint8Array;",
        "api_key: Box<Sha256Digest>,",
        "sign({privateKey: curve25519Seed, nonce})",
        "nextPageToken=Zq8xT3vLm9Kd41Rw",
        "git checkout sk-1234-fix-the-login-redirect",
        "origin/sk-77-add-OAuth2-to-the-v2-client",
        "task-runner-is-a-long-package-name1",
        "token: the next word",
        "export API_KEY=$KEY",
        "password: ${{ secrets.DB_PASSWORD }}",
        'PASSWORD=os.environ["DB_PASSWORD"]',
        "PWD=/home/ana/app2",
        "DB_PASSWORD_FILE=/run/secrets/db1",
        "PRIVATE_KEY=~/.ssh/id_ed25519",
        "PASSWORD_MIN_LENGTH=1024",
        "max_tokens=128000 tokenizer=o200k_base token_count=12345678",
        "--- PASS: TestLogin2 (0.01s)",
        "second_pass = layer2norm",
        '"password": "Password is required"',
        "if password == other1234:",
        "http://localhost:8080/users/ana@example.org",
        "docker://alpine:3.20@sha256:0a1b2c",
        "postgres://app:${PASSWORD}@db",
        "-----BEGIN PRIVATE KEY-----" + "\\" * 200 + "!backtrackingwouldneverend",
        'if line == "-----BEGIN PRIVATE KEY-----":\n    return parsePrivateKeyFromString(line)',
    ],
)
def test_code_and_prose_are_not_secrets(text):
    assert redact(text) == text


def test_a_name_may_be_all_that_shows_a_secret():
    assert [redact("open sesame", name) for name in ("password", "query")] == [MASK, "open sesame"]
    assert redact("$TOKEN", "token") == "$TOKEN"


PARTS = [
    "password",
    "KEY",
    "=",
    ": ",
    " ",
    '"',
    "'",
    "\\",
    "\n",
    "://",
    "@",
    "a1B2",
    "_",
    ".",
    RED,
    TOKEN,
    "é",
    "\ud800",
]


@given(st.lists(st.sampled_from([*PARTS, "-----BEGIN PRIVATE KEY-----", KEY_LINES[0]]), max_size=25).map("".join))
def test_a_token_is_masked_whatever_stands_around_it(text):
    own = "ghp_" + "c3D4" * 9
    assert own not in redact(f"{text} {own} {text}")
