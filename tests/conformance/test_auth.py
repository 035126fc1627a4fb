"""Login, tokens, and managing users, roles and permissions (http.md 6; semantics.md 10.2)."""

import base64
import json
import time

import pytest

from admin_support import (
    ADMIN_PASSWORD,
    AUTH_PATIENCE,
    CONFIGS,
    Caller,
    Configs,
    Service,
    bare,
    column,
    fresh,
    has,
    login,
    login_fails,
    page,
    refused,
    res,
    res_error,
    rest,
    text,
)
from nacos_grpc import assert_types, eventually

pytestmark = pytest.mark.auth
v2only = pytest.mark.v2only
USERS, ROLES, PERMISSIONS = "/v1/auth/users", "/v1/auth/roles", "/v1/auth/permissions"


def listing(admin, route, search="accurate", **params):
    return bare(admin.get(route, params={"search": search, "pageNo": 1, "pageSize": 100, **params}))


def encoded(value):
    return base64.urlsafe_b64encode(json.dumps(value, separators=(",", ":")).encode()).decode().rstrip("=")


def decoded(part):
    return json.loads(base64.urlsafe_b64decode(part + "=="))


@pytest.mark.parametrize(
    "route, in_query",
    [
        ("/v1/auth/users/login", ["username"]),
        ("/v1/auth/users/login", []),
        ("/v1/auth/users/login", ["username", "password"]),
        ("/v1/auth/login", ["username", "password"]),
    ],
    ids=["java", "go", "python", "rust"],
)
def test_login(server, guarded, route, in_query):
    form = {"username": "nacos", "password": ADMIN_PASSWORD}
    query = {key: form.pop(key) for key in in_query}
    reply = server.post(route, params=query, data=form)
    body = bare(reply)
    assert_types(body, accessToken=str, tokenTtl=int)
    has(body, globalAdmin=True, username="nacos")
    assert 17900 <= body["tokenTtl"] <= 18000
    assert reply.headers["Authorization"] == "Bearer " + body["accessToken"]
    text(server.get(CONFIGS, params=guarded.key("app", accessToken=body["accessToken"])), "guarded-content")


def test_token_is_a_jwt_that_lasts_as_long_as_advertised(server, user):
    person = user()
    body = bare(login(server, person.username, person.password))
    has(body, globalAdmin=False, username=person.username)
    header, claims, _ = body["accessToken"].split(".")
    assert decoded(header)["alg"] in ("HS256", "HS384", "HS512")
    assert decoded(claims)["sub"] == person.username
    assert abs(decoded(claims)["exp"] - time.time() - body["tokenTtl"]) < 60


def test_wrong_password_is_403(server, admin):
    for password in ("wrong", ADMIN_PASSWORD.lower(), ADMIN_PASSWORD + "x"):
        login_fails(server, "nacos", password)


@v2only
def test_first_admin_is_made_only_once(server, admin):
    res_error(server.post(USERS + "/admin", data={"password": "taking-over"}), 200, 409)
    login_fails(server, "nacos", "taking-over")
    has(bare(server.get("/v1/console/server/state")), auth_enabled="true", login_page_enabled="true")


@pytest.mark.parametrize("way", ["parameter", "header", "bearer", "password"])
def test_credentials_over_http(server, admin, guarded, way):
    params, headers = {
        "parameter": ({"accessToken": admin.token}, {}),
        "header": ({}, {"accessToken": admin.token}),
        "bearer": ({}, {"Authorization": "Bearer " + admin.token}),
        "password": ({"username": "nacos", "password": ADMIN_PASSWORD}, {}),
    }[way]
    text(server.get(CONFIGS, params=guarded.key("app", **params), headers=headers), "guarded-content")


def test_credentials_over_grpc_are_checked_on_every_request(admin, guarded, connect):
    client = connect()
    ask = lambda headers: client.call("ConfigQueryRequest", guarded.key("app"), headers)
    for headers in (
        admin.headers,
        {"Authorization": "Bearer " + admin.token},
        {"username": "nacos", "password": ADMIN_PASSWORD},
    ):
        has(ask(headers), resultCode=200, content="guarded-content")
        reply = ask({})
        refused(reply)
        assert reply.type == "ConfigQueryResponse" and not reply.get("content")


@pytest.mark.parametrize("flaw", ["empty", "garbled", "unsigned", "signature cut", "other user's signature"])
def test_bad_token_is_refused(server, admin, user, guarded, connect, flaw):
    header, claims, signature = admin.token.split(".")
    token = {
        "empty": lambda: "",
        "garbled": lambda: "not.a-token",
        "unsigned": lambda: f"{encoded({'alg': 'none'})}.{claims}.",
        "signature cut": lambda: f"{header}.{claims}.{signature[:8]}",
        "other user's signature": lambda: f"{header}.{claims}.{user().token.split('.')[2]}",
    }[flaw]()
    refused(server.get(CONFIGS, params=guarded.key("app", accessToken=token)))
    refused(connect(headers={"accessToken": token}).query("app", "G", guarded.tenant))


@v2only
def test_user_create_list_delete(server, admin, name):
    rest(admin.post(USERS, data={"username": name, "password": "pass-word-1"}))
    Caller(server, name, "pass-word-1")
    assert admin.post(USERS, data={"username": name, "password": "other"}).status_code == 400
    assert column(page(listing(admin, USERS, username=name), 1), "username") == [name]
    assert column(page(listing(admin, USERS, "blur", username=f"*{name[2:-1]}*"), 1), "username") == [name]
    assert bare(admin.get(USERS + "/search", params={"username": name[2:-1]})) == [name]
    rest(admin.delete(USERS, params={"username": name}))
    assert page(listing(admin, USERS, username=name), 0) == []
    eventually(lambda: login(server, name, "pass-word-1"), lambda reply: not reply.ok, AUTH_PATIENCE)


@v2only
def test_the_administrator_is_protected(admin, user):
    res_error(admin.post(USERS, data={"username": "nacos", "password": "other"}), 200, 409)
    assert admin.delete(USERS, params={"username": "nacos"}).status_code == 400
    assert admin.post(ROLES, data={"role": "ROLE_ADMIN", "username": user().username}).status_code == 400


@v2only
def test_password_is_changed_by_its_owner_or_an_admin(server, admin, user):
    person, other = user(), user()
    change = lambda by, password: by.put(USERS, data={"username": person.username, "newPassword": password})
    refused(change(other, "by-a-stranger"))
    for by, password in ((person, "by-the-owner"), (admin, "by-the-admin")):
        rest(change(by, password))
        Caller(server, person.username, password)
    for old in (person.password, "by-a-stranger", "by-the-owner"):
        login_fails(server, person.username, old)


@v2only
def test_role_bind_list_unbind(admin, user, name):
    one, two = user(), user()
    members = lambda: column(listing(admin, ROLES, role=name)["pageItems"], "username")
    for person in (one, two):
        rest(admin.post(ROLES, data={"role": name, "username": person.username}))
    assert members() == sorted([one.username, two.username])
    assert column(page(listing(admin, ROLES, username=one.username), 2), "role") == sorted([name, one.role])
    assert set(bare(admin.get(ROLES + "/search", params={"role": name[2:]}))) == {name}
    for username in (one.username, fresh()):  # bound already; unknown
        assert admin.post(ROLES, data={"role": name, "username": username}).status_code == 400
    rest(admin.delete(ROLES, params={"role": name, "username": one.username}))
    assert members() == [two.username]
    rest(admin.delete(ROLES, params={"role": name}))
    assert members() == []


@v2only
def test_permission_grant_list_revoke(admin, user, name):
    grant = {"role": user().role, "resource": f"{name}:*:*", "action": "rw"}
    assert res(admin.get(PERMISSIONS, params=grant)) is False
    rest(admin.post(PERMISSIONS, data=grant))
    eventually(lambda: res(admin.get(PERMISSIONS, params=grant)) is True, timeout=AUTH_PATIENCE)
    (item,) = page(listing(admin, PERMISSIONS, role=grant["role"]), 1)
    has(item, **grant)
    rest(admin.delete(PERMISSIONS, params=grant))
    assert page(listing(admin, PERMISSIONS, role=grant["role"]), 0) == []
    assert admin.post(PERMISSIONS, data={**grant, "role": fresh()}).status_code == 400


@v2only
def test_history_names_the_user_who_published(admin, user, guarded):
    person = user((f"{guarded.tenant}:*:*", "rw"))
    Configs(person, guarded.tenant).publish("app", "edited")
    assert [entry["srcUser"] for entry in page(guarded.history("app"), 2)] == [person.username, "nacos"]


def test_prometheus_takes_basic_authentication(server, admin, connect):
    service = Service(admin)
    service.provide(connect("naming", headers=admin.headers), 81)
    assert [f"{service.ip}:81"] in column(bare(server.get("/prometheus", auth=("nacos", ADMIN_PASSWORD))), "targets")
    for credentials in (None, ("nacos", "wrong")):
        assert server.get("/prometheus", auth=credentials).status_code in (401, 403)


@pytest.mark.beyond
def test_prometheus_routes_of_one_namespace_are_guarded_too(server, admin, name):
    for route in (f"/prometheus/namespaceId/{name}", f"/prometheus/namespaceId/{name}/service/svc"):
        assert bare(server.get(route, auth=("nacos", ADMIN_PASSWORD))) == []
        assert server.get(route).status_code in (401, 403)


@pytest.mark.beyond
def test_user_lists_hold_no_password_hashes(admin, user):
    person = user()
    for search in ("accurate", "blur"):
        (item,) = page(listing(admin, USERS, search, username=person.username), 1)
        assert {key: value for key, value in item.items() if value} == {"username": person.username}


@pytest.mark.beyond
def test_unknown_user_is_refused_like_a_wrong_password(server, admin, name):
    unknown, wrong = login(server, name, "wrong"), login(server, "nacos", "wrong")
    assert (unknown.status_code, wrong.status_code) == (403, 403)


@pytest.mark.beyond
def test_login_without_a_password_is_400(server, admin):
    assert server.post(USERS + "/login", data={"username": "nacos"}).status_code == 400
