"""Login, accounts and guards on the routes of Nacos 3.0 (http.md 10)."""

import pytest

from admin_support import (
    ADMIN_PASSWORD,
    CONFIGS,
    Caller,
    bare,
    becomes_refused,
    column,
    fresh,
    has,
    login_fails,
    only_for,
    page,
    refused,
    res,
    res_error,
)
from nacos_grpc import assert_types

pytestmark = [pytest.mark.v3, pytest.mark.auth]
USER, ROLE, PERMISSION = "/v3/auth/user", "/v3/auth/role", "/v3/auth/permission"


def listing(admin, route, **params):
    return res(admin.get(route + "/list", params={"pageNo": 1, "pageSize": 100, **params}))


def test_login_reply_is_bare(server, guarded):
    reply = server.post(USER + "/login", params={"username": "nacos"}, data={"password": ADMIN_PASSWORD})
    body = bare(reply)
    assert_types(body, accessToken=str, tokenTtl=int)
    has(body, globalAdmin=True, username="nacos")
    assert reply.headers["Authorization"] == "Bearer " + body["accessToken"]
    data = res(
        server.get("/v3/client/cs/config", params=guarded.key3("app"), headers={"accessToken": body["accessToken"]})
    )
    has(data, content="guarded-content")
    login_fails(server, "nacos", "wrong", USER + "/login")


def test_first_admin_is_made_only_once(server, admin):
    res_error(server.post(USER + "/admin", data={"password": "taking-over"}), 200, 409)
    login_fails(server, "nacos", "taking-over", USER + "/login")


def test_user_role_and_permission(server, admin, guarded, name):
    binding, grant = (
        {"role": name, "username": name},
        {"role": name, "resource": f"{guarded.tenant}:*:*", "action": "r"},
    )
    res(admin.post(USER, data={"username": name, "password": "pass-word-1"}))
    res(Caller(server, name, "pass-word-1").put(USER, data={"username": name, "newPassword": "pass-word-2"}))
    res(admin.post(ROLE, data=binding))
    res(admin.post(PERMISSION, data=grant))
    assert column(page(listing(admin, USER, username=name[:-1] + "*", search="blur"), 1), "username") == [name]
    has(page(listing(admin, ROLE, username=name), 1)[0], **binding)
    has(page(listing(admin, PERMISSION, role=name), 1)[0], **grant)
    assert res(admin.get(USER + "/search", params={"username": name[2:]})) == [name]
    assert res(admin.get(ROLE + "/search", params={"role": name[2:]})) == [name]
    person = Caller(server, name, "pass-word-2")
    has(res(person.get("/v3/client/cs/config", params=guarded.key3("app"))), content="guarded-content")
    for route, key in ((PERMISSION, grant), (ROLE, binding), (USER, {"username": name})):
        res(admin.delete(route, params=key))
        assert page(listing(admin, route, role=name, username=name), 0) == []
    becomes_refused(lambda: person.get("/v3/client/cs/config", params=guarded.key3("app")))


def test_read_grant_on_the_admin_api(user, guarded):
    person = user((f"{guarded.tenant}:*:*", "r"))
    has(res(person.get("/v3/admin/cs/config", params=guarded.key3("app"))), content="guarded-content")
    refused(person.post("/v3/admin/cs/config", data=guarded.key3("app", content="overwritten")))
    refused(person.get("/v3/admin/cs/config", params=guarded.key3("app", namespaceId=fresh())))


def test_default_namespace_is_granted_as_public(user, name):
    person = user((f"public:{name}:*", "r"))
    for tenant in ("", "public"):
        assert person.get(CONFIGS, params={"dataId": "a", "group": name, "tenant": tenant}).status_code == 404
    refused(person.get(CONFIGS, params={"dataId": "a", "group": "G"}))


KEY = "dataId=@&groupName=@&namespaceId=@"
HOST = "serviceName=@&namespaceId=@&ip=127.0.0.1&port=1"
ACCOUNTS = """
    POST /v3/auth/user?username=nacos&password=@
    DELETE /v3/auth/user?username=@
    POST,DELETE /v3/auth/role?role=@&username=@
    GET,POST,DELETE /v3/auth/permission?role=@&resource=@&action=r
    GET /v3/auth/user/list?pageNo=1&pageSize=1
    GET /v3/auth/role/list?pageNo=1&pageSize=1
    GET /v3/auth/permission/list?pageNo=1&pageSize=1
    GET /v3/auth/user/search?username=@
    GET /v3/auth/role/search?role=@
"""
ROUTES = f"""
    GET /v3/client/cs/config?{KEY}
    POST,DELETE /v3/client/ns/instance?{HOST}
    GET /v3/client/ns/instance/list?{HOST}
    POST,GET,DELETE /v3/admin/cs/config?{KEY}&content=x
    GET /v3/admin/cs/config/list?{KEY}
    DELETE /v3/admin/cs/config/batch?ids=0
    GET,DELETE /v3/admin/cs/config/beta?{KEY}
    GET /v3/admin/cs/config/listener?{KEY}
    GET /v3/admin/cs/config/export?{KEY}&ids=
    POST /v3/admin/cs/config/import?namespaceId=@
    POST /v3/admin/cs/config/clone?namespaceId=@
    GET /v3/admin/cs/listener?ip=127.0.0.1
    GET /v3/admin/cs/history?{KEY}&nid=0
    GET /v3/admin/cs/history/list?{KEY}
    GET /v3/admin/cs/history/previous?{KEY}&id=0
    GET /v3/admin/cs/history/configs?namespaceId=@
    GET,POST /v3/admin/cs/capacity?namespaceId=@&quota=1
    POST,GET,PUT,DELETE /v3/admin/ns/instance?{HOST}
    GET /v3/admin/ns/instance/list?{HOST}
    PUT /v3/admin/ns/instance/partial?{HOST}
    PUT,DELETE /v3/admin/ns/instance/metadata/batch?{HOST}&metadata=a=b
    POST,GET,PUT,DELETE /v3/admin/ns/service?{HOST}
    GET /v3/admin/ns/service/list?namespaceId=@
    GET /v3/admin/ns/service/subscribers?{HOST}
    PUT /v3/admin/ns/cluster?{HOST}
    PUT /v3/admin/ns/health/instance?{HOST}&healthy=true
    GET /v3/admin/ns/client/list
    GET /v3/admin/ns/client?clientId=@
    GET,PUT /v3/admin/ns/ops/switches?entry=@&value=1
    POST,GET,PUT,DELETE /v3/admin/core/namespace?namespaceId=@&namespaceName=@
    GET /v3/admin/core/namespace/list
    GET /v3/admin/core/cluster/node/self
    GET /v3/admin/core/cluster/node/list
    GET /v3/admin/core/loader/current
    POST /v3/admin/core/loader/reloadClient?connectionId=@
    POST /v3/admin/core/loader/reloadCurrent?count=1000000
"""


def test_every_route_refuses_an_anonymous_caller(server, admin, name):
    only_for(admin, server, ROUTES.rstrip() + ACCOUNTS, name)
    assert res(server.get("/v3/admin/core/state/readiness")) == "ok"


def test_accounts_are_for_administrators(admin, user, name):
    person = user(("*:*:*", "rw"))
    only_for(admin, person, ACCOUNTS, name)
    for outsider in (admin.server, user()):
        refused(outsider.put(USER, data={"username": person.username, "newPassword": "taking-over"}))
