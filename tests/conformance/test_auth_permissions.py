"""What a grant allows, and what nobody may do without one (semantics.md 10.3)."""

import pytest

from admin_support import (
    CONFIGS,
    Configs,
    Service,
    auth_route,
    bare,
    becomes_refused,
    fresh,
    has,
    only_for,
    operations,
    refused,
    rest,
    succeeded,
    text,
    unzipped,
    zipped,
)
from nacos_grpc import instance, throughout

pytestmark = pytest.mark.auth
v2only = pytest.mark.v2only


def allowed(reply):
    """True for a success and False for a refusal, over HTTP or gRPC. Anything else fails the case."""
    if not reply.ok:
        refused(reply)
    return reply.ok


def write(caller, key):
    return caller.post(CONFIGS, data={**key, "content": "overwritten"})


@pytest.mark.parametrize("action", ["r", "w", "rw"])
def test_config_actions(user, guarded, connect, action):
    person = user((f"{guarded.tenant}:*:*", action))
    client = connect(headers=person.headers)
    reads = [
        person.get(CONFIGS, params=guarded.key("app")),
        client.query("app", "G", guarded.tenant),
        client.listen("app", "", "G", guarded.tenant),
    ]
    writes = [
        write(person, guarded.key("by-http")),
        client.publish("by-grpc", "x", "G", guarded.tenant),
        person.delete(CONFIGS, params=guarded.key("by-grpc")),
        client.remove("app", "G", guarded.tenant),
    ]
    assert [allowed(reply) for reply in reads] == ["r" in action] * 3
    assert [allowed(reply) for reply in writes] == ["w" in action] * 4
    guarded.reads("by-http", "overwritten" if "w" in action else None)
    guarded.reads("app", None if "w" in action else "guarded-content")


@pytest.mark.parametrize("action", ["r", "w", "rw"])
def test_naming_actions(admin, user, connect, action):
    service = Service(admin)
    person = user((f"{service.namespace}:*:*", action))
    service.provide(connect("naming", headers=admin.headers), 81)
    client = connect("naming", headers=person.headers)
    reads = [
        person.get("/v1/ns/instance/list", params=service.key()),
        client.lookup("svc", **service.rpc),
        client.subscribe("svc", **service.rpc),
    ]
    writes = [
        person.post("/v1/ns/instance", params=service.at(82)),
        person.put("/v1/ns/instance/beat", params=service.at(82)),
        person.delete("/v1/ns/instance", params=service.at(82)),
        client.register("svc", instance(83, ip=service.ip), **service.rpc),
    ]
    assert [allowed(reply) for reply in reads] == ["r" in action] * 3
    assert [allowed(reply) for reply in writes] == ["w" in action] * 4
    service.lists(*([81, 83] if "w" in action else [81]))


def test_grant_covers_its_namespace_only(user, guarded, connect):
    person = user((f"{guarded.tenant}:*:*", "rw"))
    client = connect(headers=person.headers)
    assert allowed(write(person, guarded.key("a")))
    for tenant in (guarded.tenant + "x", "x" + guarded.tenant, guarded.tenant[:-1], ""):
        refused(write(person, guarded.key("a", tenant=tenant)))
        refused(client.query("a", "G", tenant))


def test_grant_by_group(user, guarded):
    person = user((f"{guarded.tenant}:TEAM_A:*", "rw"))
    verdicts = {group: allowed(write(person, guarded.key("a", group))) for group in ("TEAM_A", "TEAM_AB", "G")}
    assert verdicts == {"TEAM_A": True, "TEAM_AB": False, "G": False}


def test_grant_by_data_id_pattern(user, guarded):
    person = user((f"{guarded.tenant}:*:config/shop-*", "rw"))
    verdicts = {data_id: allowed(write(person, guarded.key(data_id))) for data_id in ("shop-db", "shop", "my-shop-db")}
    assert verdicts == {"shop-db": True, "shop": False, "my-shop-db": False}
    refused(person.get("/v1/ns/instance/list", params={"serviceName": "shop-db", "namespaceId": guarded.tenant}))


def test_grant_in_the_default_namespace(user, name):
    person = user((f":{name}:*", "rw"))
    assert allowed(write(person, {"dataId": "a", "group": name}))
    assert allowed(
        person.get("/v1/ns/instance/list", params={"serviceName": "a", "groupName": name, "namespaceId": "public"})
    )
    refused(write(person, {"dataId": "a", "group": name, "tenant": name}))
    assert allowed(person.delete(CONFIGS, params={"dataId": "a", "group": name}))


def test_user_without_grants_may_do_nothing(user, guarded):
    person = user()
    refused(person.get(CONFIGS, params=guarded.key("app")))
    refused(write(person, guarded.key("app")))


@v2only
def test_read_grant_on_the_operator_routes(user, guarded):
    view = Configs(user((f"{guarded.tenant}:*:*", "r")), guarded.tenant)
    assert view.found("blur") == ["app"]
    assert operations(view.history("app")["pageItems"]) == ["I"]
    assert unzipped(view.export())["G/app"] == "guarded-content"
    refused(view.upload(zipped({"G/a": "x"})))
    refused(view.clone([{"cfgId": view.detail("app")["id"], "dataId": "copy"}]))
    refused(Configs(view.server, fresh()).export())


def revoke(admin, person, resource, action):
    query = {"role": person.role, "resource": resource, "action": action}
    succeeded(admin.delete(auth_route(admin, "permission"), params=query))


def test_revoked_grant_stops_working(admin, user, guarded):
    person = user((f"{guarded.tenant}:*:*", "r"))
    read = lambda: person.get(CONFIGS, params=guarded.key("app"))
    text(read(), "guarded-content")
    revoke(admin, person, f"{guarded.tenant}:*:*", "r")
    becomes_refused(read)


# One request per route. Each is harmless if a faulty server lets it through: "@" becomes a fresh name.
KEY = "dataId=@&group=@&tenant=@"
KEY2 = "dataId=@&group=@&namespaceId=@"
SERVICE = "serviceName=@&namespaceId=@"
HOST = SERVICE + "&ip=127.0.0.1&port=1"
PAGE = "pageNo=1&pageSize=1"
ACCOUNTS = f"""
    GET /v1/auth/users?search=accurate&{PAGE}
    GET /v1/auth/users?search=blur&{PAGE}
    GET /v1/auth/users/search?username=@
    POST /v1/auth/users?username=nacos&password=@
    DELETE /v1/auth/users?username=@
    PUT /v1/auth/users?username=@&newPassword=@
    GET /v1/auth/roles?search=accurate&{PAGE}
    GET /v1/auth/roles?search=blur&{PAGE}
    GET /v1/auth/roles/search?role=@
    POST,DELETE /v1/auth/roles?role=@&username=@
    GET /v1/auth/permissions?search=accurate&{PAGE}
    GET /v1/auth/permissions?search=blur&{PAGE}
    GET,POST,DELETE /v1/auth/permissions?role=@&resource=@&action=r
    POST /v1/console/namespaces?customNamespaceId=@&namespaceName=@
    PUT /v1/console/namespaces?namespace=@&namespaceShowName=@
    DELETE /v1/console/namespaces?namespaceId=@
    POST,PUT,DELETE /v2/console/namespace?namespaceId=@&namespaceName=@
"""
ROUTES = {
    "config": f"""
        POST,GET /v1/cs/configs?{KEY}&content=x
        GET /v1/cs/configs?{KEY}&show=all
        GET /v1/cs/configs?{KEY}&search=accurate&{PAGE}
        GET /v1/cs/configs?{KEY}&search=blur&{PAGE}
        GET,DELETE /v1/cs/configs?{KEY}&beta=true
        GET /v1/cs/configs?{KEY}&export=true&ids=
        GET /v1/cs/configs?{KEY}&exportV2=true&ids=
        POST /v1/cs/configs?import=true&namespace=@
        POST /v1/cs/configs?clone=true&tenant=@
        DELETE /v1/cs/configs?delType=ids&ids=0
        GET /v1/cs/configs/catalog?{KEY}
        GET,POST /v1/cs/configs/listener?{KEY}
        GET /v1/cs/listener?ip=127.0.0.1
        GET /v1/cs/history?{KEY}&search=accurate
        GET /v1/cs/history?{KEY}&nid=0
        GET /v1/cs/history/previous?{KEY}&id=0
        GET /v1/cs/history/configs?tenant=@
        DELETE /v1/cs/configs?{KEY}
        POST,GET,DELETE /v2/cs/config?{KEY2}&content=x
        GET /v2/cs/config/searchDetail?{KEY}&config_detail=x&{PAGE}
        GET /v2/cs/history?{KEY2}&nid=0
        GET /v2/cs/history/list?{KEY2}
        GET /v2/cs/history/detail?{KEY2}&nid=0
        GET /v2/cs/history/previous?{KEY2}&id=0
        GET /v2/cs/history/configs?namespaceId=@
    """,
    "naming": f"""
        POST,GET,PUT,PATCH,DELETE /vN/ns/instance?{HOST}
        GET /vN/ns/instance/list?{SERVICE}
        PUT /vN/ns/instance/beat?{HOST}
        PUT,DELETE /vN/ns/instance/metadata/batch?{SERVICE}&metadata=a=b
        POST,GET,PUT,DELETE /vN/ns/service?{SERVICE}&protectThreshold=0
        GET /vN/ns/service/list?namespaceId=@&{PAGE}
        PUT /vN/ns/health/instance?{HOST}&healthy=true
        GET /v1/ns/service/names?namespaceId=@
        GET /v1/ns/service/subscribers?{SERVICE}
        PUT /v1/ns/cluster?{SERVICE}&clusterName=c
        GET /v1/ns/catalog/services?namespaceId=@&{PAGE}
        GET /v1/ns/catalog/service?{SERVICE}
        GET /vN/ns/catalog/instances?{SERVICE}&clusterName=c&{PAGE}
        GET /v2/ns/client/list
        GET /v2/ns/client?clientId=@
        GET /v2/ns/client/publish/list?clientId=@
        GET /v2/ns/client/subscribe/list?clientId=@
        GET /v2/ns/client/service/publisher/list?{SERVICE}
        GET /v2/ns/client/service/subscriber/list?{SERVICE}
    """,
    "server": """
        PUT /vN/ns/operator/switches?entry=@&value=1
        GET /v1/core/cluster/self
        GET /v1/core/cluster/nodes
        GET /v2/core/cluster/node/self
        GET /v2/core/cluster/node/list
        GET /v2/core/loader/current
        GET /v2/core/loader/cluster
        GET /v2/core/loader/reloadClient?connectionId=@
        GET /v2/core/loader/reloadCurrent?count=1000000
    """,
    "accounts": ACCOUNTS,
}


@v2only
@pytest.mark.parametrize("area", ROUTES)
def test_every_route_refuses_an_anonymous_caller(server, admin, name, area):
    only_for(admin, server, ROUTES[area], name)


@v2only
def test_accounts_and_namespaces_are_for_administrators(admin, user, name):
    only_for(admin, user(("*:*:*", "rw"), ("console/*", "rw")), ACCOUNTS, name)


def test_every_grpc_request_refuses_an_anonymous_caller(admin, guarded, connect):
    config, naming, service = connect(), connect("naming"), Service(admin)
    host = instance(81, ip=service.ip)
    for reply in (
        config.query("app", "G", guarded.tenant),
        config.listen("app", "", "G", guarded.tenant),
        config.publish("app", "overwritten", "G", guarded.tenant),
        config.remove("app", "G", guarded.tenant),
        naming.register("svc", host, **service.rpc),
        naming.deregister("svc", host, **service.rpc),
        naming.register("svc", {**host, "ephemeral": False}, "PersistentInstanceRequest", **service.rpc),
        naming.batch("svc", [host], **service.rpc),
        naming.lookup("svc", **service.rpc),
        naming.subscribe("svc", **service.rpc),
        naming.naming("ServiceListRequest", "", pageNo=1, pageSize=1, **service.rpc),
    ):
        refused(reply)
    throughout(lambda: (guarded.get("app").text, service.hosts()) == ("guarded-content", {}))


@v2only
def test_routes_that_need_no_login(server, admin):
    text(server.get("/v1/console/health/readiness"), "OK")
    text(server.get("/v1/console/health/liveness"), "OK")
    has(bare(server.get("/v1/ns/operator/metrics")), status="UP")
    has(rest(server.get("/v1/console/namespaces"))[0], namespaceShowName="public")


def test_a_server_user_agent_proves_nothing(server, guarded):
    refused(server.get(CONFIGS, params=guarded.key("app"), headers={"User-Agent": "Nacos-Server:2.5.1"}))


@pytest.mark.beyond
def test_capacity_and_statuses_refuse_an_anonymous_caller(server, admin, name):
    routes = """
        GET,POST /v1/cs/capacity?tenant=@&quota=1
        GET /v1/ns/instance/statuses?key=G%40%40@
    """
    only_for(admin, server, routes, name)


@pytest.mark.beyond
def test_permission_change_takes_effect_at_once(admin, user, guarded):
    person = user((f"{fresh()}:*:*", "r"))
    grant = {"role": person.role, "resource": f"{guarded.tenant}:*:*", "action": "r"}
    read = lambda: person.get(CONFIGS, params=guarded.key("app"))
    for _ in range(3):
        refused(read())
        rest(admin.post("/v1/auth/permissions", data=grant))
        text(read(), "guarded-content")
        revoke(admin, person, grant["resource"], "r")
    refused(read())


@pytest.mark.beyond
def test_deleted_user_is_locked_out_at_once(admin, user, guarded, connect):
    person = user((f"{guarded.tenant}:*:*", "r"))
    client = connect(headers=person.headers)
    assert allowed(client.query("app", "G", guarded.tenant))
    rest(admin.delete("/v1/auth/users", params={"username": person.username}))
    refused(person.get(CONFIGS, params=guarded.key("app")))
    refused(client.query("app", "G", guarded.tenant))


@pytest.mark.beyond
def test_batch_listen_is_checked_for_every_key(user, guarded, connect, name):
    client = connect(headers=user((f"{name}:*:*", "r")).headers)
    own, foreign = guarded.key("app", tenant=name, md5=""), guarded.key("app", md5="")
    listen = lambda *keys: client.call("ConfigBatchListenRequest", {"listen": True, "configListenContexts": keys})
    assert allowed(listen(own))
    refused(listen(own, foreign))
    guarded.store("app", "changed")
    client.no_push("ConfigChangeNotifyRequest")
