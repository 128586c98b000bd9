"""Values from the files that git ignores stay out of all that sayso keeps, says or sends."""

import json
import os
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.git import Repository
from sayso.mask import MARKER, known, mask, remember
from sayso.mask.settings import may_hold_secrets, passwords_in, secrets_of_file
from support.guard import Talk
from support.keys import HEX, github_token, noise, private_key
from support.panel import GO, Panel

PASSWORD = "-".join(["Harbor", "2031", "Lamp"])
TOKEN = noise(40)


@pytest.fixture(autouse=True)
def nothing_remembered(monkeypatch):
    monkeypatch.setattr(known, "_remembered", {})
    monkeypatch.setattr(known, "_waiting", {})


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (".env", "DEBUG=true\r\nexport DB_PASSWORD = @@ # the live one\r\n"),
        (".env.local", "SMTP_LOGIN='@@'"),
        (".env", "# DB_PASSWORD=@@"),
        (".env", "DATABASE_URL=postgres://shop:@@@localhost:5432/shop"),
        (".env", "REDIS_URL=redis://:@@@cache/0"),
        (".env", "DSN=shop:@@@tcp(db:3306)/shop"),
        (".env", "FEED=https://feed.invalid/a?user=me&api_key=@@&b=1"),
        (".env", 'HEADER_AUTH="Bearer @@"'),
        ("config/database.yml", "test:\n  host: localhost\n  password: @@\n"),
        ("local.yaml", "tokens:\n- @@\nname: shop"),
        ("local.yaml", "secret: >-\n  @@\n"),
        ("local.yaml", "credentials:\n  database: @@\n"),
        ("local.yaml", "db: {user: shop, password: @@}"),
        ("compose.override.yml", "environment:\n  - POSTGRES_PASSWORD=@@\n"),
        ("local.json", '{"a":{"port":1,"clientSecret":"@@"},"b":true}'),
        ("local.json", '{\n  "apiKeys": [\n    "@@"\n  ]\n}'),
        ("appsettings.Local.json", '{"Shop": "Server=db;User Id=sa;Password=@@;"}'),
        (".streamlit/secrets.toml", '[db]\nlogin = "@@"'),
        ("local.toml", 'passwords = ["a", "@@"]'),
        ("local.ini", "[db]\npass: @@ ; mine"),
        ("local.properties", "spring.datasource.password=@@"),
        ("settings.xml", "<server><id>a</id><password>@@</password></server>"),
        ("app.config", '<add key="SmtpPassword" value="@@" />'),
        ("local_settings.py", "DATABASES = {'default': {'PORT': 1, 'PASSWORD': '@@'}}"),
        ("local_settings.py", 'PW = os.getenv("PW", "@@")'),
        ("wp-config.php", "define( 'DB_PASSWORD', '@@' );"),
        ("config/master.key", "@@\n"),
        ("secrets/db", "@@"),
        (".npmrc", "//registry.invalid/:_authToken=@@"),
        (".netrc", "machine a login b password @@"),
        (".pgpass", "localhost:5432:shop:me:@@\n"),
    ],
)
def test_a_password_is_found_in_each_format(path, text):
    assert PASSWORD in set(secrets_of_file(path, text.replace("@@", PASSWORD, 1)))


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("DATABASE_URL=postgres://shop:{}@db.invalid:5432/shop", "s3cr/et9"),
        ("DATABASE_URL=postgres://shop:{}@db.invalid/shop?as=me@shop.invalid", "pa@ss99word"),
        ("DB_PASSWORD={}", "hunt3"),
        ("DB_PASSWORD={}", "/slash99"),
        ("DBPASS={}", "swordfish7"),
        ("DB_PASSWORD_PROD={}", "marmalade"),
        ("API_KEY_SHOP={}", "marmalade123"),
        ("MNEMONIC='{}'", "apple brisk canyon delta eagle frost"),
        ("PRIMARY_KEY={}", TOKEN),
    ],
)
def test_a_weak_or_oddly_named_password_is_masked(line, value):
    for found in secrets_of_file(".env", line.format(value)):
        remember(found, lambda word: False)
    assert mask(f"refused: {value}") == f"refused: {MARKER}"


def test_a_file_of_secrets_is_told_from_a_lock_file():
    paths = ["blockchain.env", "unlock.key", "secrets/db.py", "pnpm-lock.yaml", "a.lock.json"]
    assert list(filter(may_hold_secrets, paths)) == paths[:3]


def test_a_spread_in_code_is_no_shortened_value():
    remember("shop-2031-config")
    code = "f({ ...config }, ...config)\n+    ...config,\n"
    assert mask(code) == code
    assert mask("assert '...config'") == f"assert '...{MARKER}'"


def test_ordinary_settings_are_no_secrets():
    settings = """
        DEBUG=true
        NODE_ENV=development
        DB_HOST=localhost
        DB_PASSWORD=postgres
        DATABASE_URL=postgres://postgres:postgres@localhost:5432/shop_development
        API_URL=https://api.shop.invalid/v2/orders
        TOKEN_TTL=3600000
        MAX_TOKENS=100000
        MODEL=Qwen2.5-7B-Instruct
        LANG=en_US.UTF-8
        TZ=America/New_York
        AWS_REGION=eu-west-1
        MAIL=Shop2@shop.invalid
        DJANGO_SETTINGS_MODULE=shop.settings.local
        GOOGLE_APPLICATION_CREDENTIALS=keys/service.json
        SESSION_SECRET=${OTHER_SECRET}
        PARTITION_KEY=tenant_id
        NEXT_PUBLIC_STORAGE_KEY=cart.items.v2
        AUTH_PROVIDER=Auth0Provider
        MAX_TOKEN=128000
        STORAGE_BACKEND=storages.backends.s3boto3.S3Boto3Storage
        DB_DATABASE=Shop2024Dev
        SECRET=/run/secrets/shop
        REGISTRY=http://localhost:4873/packages/@shop/cart
    """
    assert list(secrets_of_file(".env", settings)) == []
    assert list(secrets_of_file("build.json", json.dumps({"hash": TOKEN, "key": "SHOP-12"}))) == []


@given(st.sampled_from([".env", "a.yml", "settings.py", "a.key"]), st.text("aA1_=:\"'\\ \n[]{<>/"))
def test_any_file_can_be_read(path, text):
    assert all(len(value) >= 5 for value in secrets_of_file(path, f"password{text}"))


@pytest.mark.parametrize("value", [PASSWORD, TOKEN], ids=["worded", "random"])
@pytest.mark.parametrize(
    ("shown", "head", "tail"),
    [
        ("assert '{}...{}' == 'x'", 3, 3),  # pytest
        ("assert 'user:{}...{} refused'", 5, 6),
        ("'{}[12 chars]{}' != ''", 4, 5),  # unittest
        ("expected '{}…{}' to be", 9, 0),  # Vitest
        ("'{}'... 31 more characters{}", 7, 0),  # Node
        ("Incorrect key: {}********{}.", 4, 4),
        ("x" * 290 + " {}\n{}", 9, 0),  # a line that sayso cut
        ("E   - {}{}", 0, 14),  # after "Skipping identical leading characters"
    ],
)
def test_a_shortened_value_is_masked(value, shown, head, tail):
    remember(value)
    text = shown.format(value[:head], value[len(value) - tail :])
    assert mask(text) == shown.format(MARKER * bool(head), MARKER * bool(tail))


def test_an_escaped_value_is_masked_and_a_likeness_is_not():
    value = "gâteau&'7\\ \"x"
    remember(value)
    remember(PASSWORD)
    forms = [repr(value)[1:-1], json.dumps(value)[1:-1], quote(value, safe="")]

    assert list(map(mask, forms)) == [MARKER] * 3
    assert mask("Harbor 2031: a Lamp, Harvest...") == "Harbor 2031: a Lamp, Harvest..."


def test_the_secrets_of_a_checkout_are_masked_and_its_own_words_are_not(project, monkeypatch):
    monkeypatch.setenv("C_PASSWORD", "hunter2")
    monkeypatch.setenv("D_PASSWORD", "marmalade")
    key, webhook = private_key(), noise(32, HEX)
    project.commit(
        {".gitignore": ".env\nlocal/\n*.pem\nnode_modules/\n", "a.txt": "storefront 123456\n"}
    )
    project.write(
        {
            ".env": "\ufeffA_PASSWORD=storefront\nB_PASSWORD=swordfish\nPIN=739154\n".encode(),
            "new/.env": f"HOOK=https://chat.invalid/hooks/12/{webhook}\n".encode("utf-16"),
            "local/deep/app.yaml": f"password: {PASSWORD}\npin: 123456\n",
            "tls.pem": key,
            "node_modules/a/config.json": '{"password": "a-package-1"}',
        }
    )
    os.mkfifo(project.root / "local/.env")
    Repository.find(project.root)

    hidden = ["swordfish", "hunter2", "marmalade", "739154", webhook, PASSWORD, key.splitlines()[2]]
    assert list(map(mask, hidden)) == [MARKER] * len(hidden)
    shown = "storefront 123456 swordfishing 17391540 a-package-1"
    assert mask(shown) == shown


def test_a_password_from_an_ignored_file_reaches_no_reviewer_record_or_report(shop, tmp_path):
    test = """
        def test_login():
            raise RuntimeError("refused: " + open(".env").read().split("=")[1])

        def test_token():
            assert open("secrets.yaml").read().split()[1] == "x" * 40
    """
    shop.commit({".gitignore": ".env\nsecrets.yaml\n", "test_login.py": test})
    shop.write({".env": f"DB_PASSWORD={PASSWORD}\n", "secrets.yaml": f"partner: {TOKEN}\n"})
    shop.edit("cart.py", "max(prices)", "max(prices, default=0)")
    panel = Panel(tmp_path / "panel")
    panel.vote(GO)

    report = panel.review(shop, "--keep-going")

    shown = [shop.sayso("show", "--format", form).stdout for form in ("markdown", "html")]
    kept = [p.read_text(errors="replace") for p in shop.root.glob(".git/sayso/**/*.*")]
    everything = "".join([str(report), *panel.prompts(), *shown, *kept])
    assert f"refused: {MARKER}" in panel.prompts()[0]
    assert [part for part in (PASSWORD[:6], TOKEN[:6], TOKEN[-6:]) if part in everything] == []


def test_a_password_that_a_change_copies_from_an_ignored_file_is_pointed_out(project):
    project.commit({".gitignore": ".env\n", "sayso.toml": '[checks]\ntest = "true"\n'})
    project.write({".env": f"DB_PASSWORD={PASSWORD}\n", "a.py": f'A = 1\nlog_in("{PASSWORD}")\n'})

    found = project.check().finding("possible-secret")

    assert (found["line"], found["evidence"]) == (2, f'log_in("{MARKER}")')


def test_a_plan_that_quotes_a_password_is_masked(project, tmp_path):
    project.write({".env": f"DB_PASSWORD={PASSWORD}\n", "plan.md": f"Log in as {PASSWORD}.\n"})
    panel = Panel(tmp_path / "panel")
    panel.vote(GO)

    panel.review(project, "--artifact", "plan.md")

    assert (panel.copy() / "plan.md").read_text() == f"Log in as {MARKER}.\n"


def test_the_guard_keeps_no_password_from_a_prompt_or_a_command(project):
    project.commit({".gitignore": ".env\n", "a.py": "A = 1\n"})
    project.write({".env": f"DB_PASSWORD={PASSWORD}\n"})

    Talk(project).prompt(f"Log in with {PASSWORD}.")
    project.sayso("run", "--", "cut", "-d=", "-f2", ".env")

    kept = "".join(p.read_text() for p in project.root.glob(".git/sayso/**/*.json"))
    assert (kept.count(MARKER), PASSWORD in kept) == (2, False)


def test_every_file_of_a_reviewers_copy_is_masked(project, tmp_path):
    token = github_token()
    files = {
        "big.py": "x = 1\n" * 300_000 + f'KEY = "{token}"\n',
        "huge.txt": f"{token}\n" + "x" * 5_000_000,
        "web.config": f"<a>{token}</a>".encode("utf-16"),
        "settings.py": f'DB_PASSWORD = "{PASSWORD}"\nDEBUG = True\n',
        "test_login.py": 'password = "Correct-horse-9"\n',
    }
    project.commit(files | {"a.py": "A = 1\n"})
    project.write({"a.py": 'password = "Added-here-1"\n'})
    panel = Panel(tmp_path / "panel", '[checks]\ntest = "true"\n')
    panel.vote(GO)

    panel.review(project)

    copy = {file.name: file.read_bytes() for file in panel.copy().iterdir()}
    assert token.encode() not in b"".join(copy.values()).replace(b"\0", b"")
    assert copy["settings.py"].decode() == f'DB_PASSWORD = "{MARKER}"\nDEBUG = True\n'
    assert b"Correct-horse-9" in copy["test_login.py"] and b"Added-here-1" in copy["a.py"]


def test_a_local_edit_that_git_is_told_to_skip_reaches_no_reviewer(project, tmp_path):
    project.commit({"a.py": "A = 1\n", "db.ini": "login = yours\n"})
    project.git("update-index", "--skip-worktree", "db.ini")
    project.write({"a.py": "A = 2\n", "db.ini": "login = mine-alone\n"})
    panel = Panel(tmp_path / "panel", '[checks]\ntest = "true"\n')
    panel.vote(GO)

    panel.review(project)

    assert "mine-alone" not in panel.prompts()[0]
    assert (panel.copy() / "db.ini").read_text() == "login = yours\n"


@pytest.mark.parametrize(
    "text",
    ['token = "keyword.operator"', "password = Settings2.Default", 'secret = "Your-Secret-1"'],
)
def test_names_and_stand_ins_in_source_code_are_no_passwords(text):
    assert passwords_in("a.py", text) == set()
