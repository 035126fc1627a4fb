"""The ordinary jobs with nacos-sdk-python 3 (asyncio, gRPC)."""

import asyncio
import contextlib
import hashlib
import inspect
import os
import socket
import sys
import tempfile
import time
import traceback

from v2 import nacos
from v2.nacos.utils.net_util import NetUtils

# The SDK has no option for its own address, and refuses to start on a host that has only loopback.
NetUtils.get_local_ip = staticmethod(lambda: "127.0.0.1")

ID = os.environ["CHECK_ID"]
GROUP = "DEFAULT_GROUP"
TEXT = 'greeting: 你好，世界 🦪\r\nquery: "a+b=c&d%20e\\f"\n\n\ttail \n'
RECOVERY_WAIT = 90
writer = reader = provider = consumer = None


def say(line):
    print("@@", line, flush=True)


async def step(name, body):
    try:
        await body()
    except Exception as error:
        traceback.print_exc()
        say(f"FAIL {name}: {type(error).__name__}: {' '.join(str(error).split())[:400]}")
        return False
    say(f"ok {name}")
    return True


def expect(what, wanted, got):
    if wanted != got:
        raise AssertionError(f"{what}: wanted {wanted!r:.150}, got {got!r:.150}")


async def value(probe):
    got = probe()
    return await got if inspect.isawaitable(got) else got


async def until(what, wanted, probe, seconds=20):
    """Repeats the probe until it gives the wanted value. Its errors count only once time is up."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return expect(what, wanted, await value(probe))
        except Exception:
            if time.monotonic() > deadline:
                raise
            await asyncio.sleep(0.25)


async def hold(what, wanted, probe, seconds=3):
    for _ in range(seconds):
        await asyncio.sleep(1)
        expect(what, wanted, await value(probe))


def settings(namespace):
    home = tempfile.mkdtemp(dir=".")
    builder = nacos.ClientConfigBuilder().server_address(os.environ["CHECK_SERVER"]).namespace_id(namespace)
    if os.environ["CHECK_USER"]:
        builder.username(os.environ["CHECK_USER"]).password(os.environ["CHECK_PASSWORD"])
    config = builder.cache_dir(home).log_dir(home).build()
    config.set_update_cache_when_empty(True)
    return config


async def config_client(namespace=""):
    client = await nacos.NacosConfigService.create_config_service(settings(namespace))
    await until("config client health", True, client.server_health)
    return client


async def naming_client(namespace=""):
    client = await nacos.NacosNamingService.create_naming_service(settings(namespace))
    await until("naming client health", True, client.server_health)
    return client


def key(data_id, group=GROUP, **more):
    return nacos.ConfigParam(data_id=data_id, group=group, **more)


async def publish(data_id, content):
    expect("publish", True, await writer.publish_config(key(data_id, content=content)))


async def round_trip(data_id, content):
    await publish(data_id, content)
    await until("content", content, lambda: reader.get_config(key(data_id)))


async def listen(client, data_id, group=GROUP):
    heard = []

    async def on_change(_namespace, _group, _data_id, content):
        heard.append(content)

    await client.add_listener(data_id, group, on_change)
    return heard


def instance(service, port, **more):
    return nacos.RegisterInstanceParam(service_name=service, ip="127.0.0.1", port=port, **more)


async def register(client, service, port, **more):
    expect("register", True, await client.register_instance(instance(service, port, **more)))


async def deregister(client, service, port, **more):
    request = nacos.DeregisterInstanceParam(service_name=service, ip="127.0.0.1", port=port, **more)
    expect("deregister", True, await client.deregister_instance(request))


async def instances(client, service, healthy_only=None, **more):
    """The SDK subscribes on the first call and answers from pushes after that."""
    return await client.list_instances(nacos.ListInstanceParam(service_name=service, healthy_only=healthy_only, **more))


async def ports(client, service, **more):
    return sorted(found.port for found in await instances(client, service, **more))


async def subscribe(service):
    lists = [None]

    async def on_change(found):
        lists.append(sorted(each.port for each in found))

    await consumer.subscribe(nacos.SubscribeServiceParam(service_name=service, subscribe_callback=on_change))
    return lambda: lists[-1]


async def connect():
    global writer, reader, provider, consumer
    provider, consumer = await naming_client(), await naming_client()
    writer, reader = await config_client(), await config_client()
    expect("an unpublished config", "", await reader.get_config(key(f"{ID}.none")))


async def remove():
    data_id = f"{ID}.removed"
    await round_trip(data_id, "soon gone")
    expect("remove", True, await writer.remove_config(key(data_id)))
    await until("content", "", lambda: reader.get_config(key(data_id)))


async def compare_and_swap():
    data_id, md5 = f"{ID}.cas", hashlib.md5(TEXT.encode()).hexdigest()
    await round_trip(data_id, TEXT)
    expect("current md5", True, await writer.publish_config(key(data_id, content="won", cas_md5=md5)))
    with contextlib.suppress(nacos.NacosException):
        expect("stale md5", False, await writer.publish_config(key(data_id, content="lost", cas_md5=md5)))
    await until("content", "won", lambda: reader.get_config(key(data_id)))


async def listener():
    data_id = f"{ID}.heard"
    heard = await listen(reader, data_id)
    await publish(data_id, "first")
    await until("events", ["first"], lambda: heard)
    await publish(data_id, TEXT)
    await until("events", ["first", TEXT], lambda: heard)
    await publish(data_id, TEXT)
    await hold("events after the same content", ["first", TEXT], lambda: heard)
    await writer.remove_config(key(data_id))
    await until("events", ["first", TEXT, ""], lambda: heard)
    await hold("events", ["first", TEXT, ""], lambda: heard)


async def config_scopes():
    data_id, other = f"{ID}.scoped", await config_client(ID)
    heard = await listen(other, data_id, "PAY")
    await round_trip(data_id, "default")
    expect("publish", True, await other.publish_config(key(data_id, "PAY", content="scoped")))
    await until("events", ["scoped"], lambda: heard)
    expect("other group", "", await other.get_config(key(data_id)))
    expect("other namespace", "", await reader.get_config(key(data_id, "PAY")))
    await other.shutdown()


async def registration():
    service, metadata = f"{ID}-orders", {"zone": "杭州 🦪", "rule": "a=b,c&d"}
    expect("unknown service", [], await ports(consumer, service))
    await register(provider, service, 8001, weight=2.5, cluster_name="east", metadata=metadata)
    await until("ports", [8001], lambda: ports(consumer, service))
    [got] = await instances(consumer, service)
    expect(
        "fields",
        ("127.0.0.1", 2.5, "east", True, True, metadata),
        (got.ip, got.weight, got.clusterName, got.healthy, got.ephemeral, got.metadata),
    )
    await deregister(provider, service, 8001, cluster_name="east")
    await until("ports", [], lambda: ports(consumer, service))


async def batch():
    service = f"{ID}-batch"
    members = [
        instance(service, 8001),
        instance(service, 8002),
        instance(service, 8003, healthy=False),
        instance(service, 8004, enabled=False),
    ]
    request = nacos.BatchRegisterInstanceParam(service_name=service, instances=members)
    expect("register", True, await provider.batch_register_instances(request))
    await until("ports", [8001, 8002, 8003], lambda: ports(consumer, service))
    expect("healthy", [8001, 8002], await ports(consumer, service, healthy_only=True))


async def subscription():
    service = f"{ID}-pushed"
    seen = await subscribe(service)
    await register(provider, service, 8001)
    await until("first list", [8001], seen)
    await register(consumer, service, 8002)
    await until("after a registration", [8001, 8002], seen, 5)
    await deregister(provider, service, 8001)
    await until("after a deregistration", [8002], seen, 5)


async def service_scopes():
    service, other = f"{ID}-scoped", await naming_client(ID)

    async def listed():
        return (await other.list_services(nacos.ListServiceParam(namespace_id=ID, group_name="PAY"))).services

    await register(other, service, 8001, group_name="PAY")
    await until("ports", [8001], lambda: ports(other, service, group_name="PAY"))
    await until("service list", [service], listed)
    expect("other group", [], await ports(other, service))
    expect("other namespace", [], await ports(consumer, service, group_name="PAY"))
    await other.shutdown()


async def shutdown():
    service, database, leaving = f"{ID}-leaving", f"{ID}-database", await naming_client()
    with socket.create_server(("127.0.0.1", 0)) as probed:
        port = probed.getsockname()[1]
        await register(leaving, service, 8001)
        await register(leaving, database, port, ephemeral=False)
        await until("ephemeral", [8001], lambda: ports(consumer, service))
        await until("persistent", [port], lambda: ports(consumer, database))
        await leaving.shutdown()
        await until("ephemeral", [], lambda: ports(consumer, service))
        await hold("persistent", [port], lambda: ports(consumer, database, healthy_only=True))
        await deregister(provider, database, port, ephemeral=False)
        await until("persistent", [], lambda: ports(consumer, database))


async def idle():
    name = f"{ID}-idle"
    heard = await listen(reader, name)
    await register(provider, name, 8001)
    await until("healthy", [8001], lambda: ports(consumer, name, healthy_only=True))
    await hold("healthy", [8001], lambda: ports(consumer, name, healthy_only=True), 35)
    await publish(name, "late")
    await until("events", ["late"], lambda: heard)


async def recovery():
    name = f"{ID}-restart"
    heard, seen = await listen(reader, name), await subscribe(name)
    await publish(name, "before")
    await register(provider, name, 8001)
    await until("events", ["before"], lambda: heard)
    await until("subscriber", [8001], seen)
    say("restart")
    await asyncio.to_thread(sys.stdin.readline)
    newcomer = await naming_client()
    await until("registration", [8001], lambda: ports(newcomer, name, healthy_only=True), RECOVERY_WAIT)
    await register(newcomer, name, 8002)
    await until("subscriber", [8001, 8002], seen, RECOVERY_WAIT)
    await until("publish", None, lambda: publish(name, "after"), RECOVERY_WAIT)
    await until("events", ["before", "after"], lambda: heard, RECOVERY_WAIT)


async def main():
    if await step("connect", connect):
        await step("publish and read Chinese, emoji and odd white space", lambda: round_trip(f"{ID}.yaml", TEXT))
        await step("publish and read 300 KB", lambda: round_trip(f"{ID}.large", "珍珠母=nacre\n" * 19_000))
        await step("remove a config", remove)
        await step("compare-and-swap takes the current md5 and refuses a stale one", compare_and_swap)
        await step("listener hears creation, change and deletion once each", listener)
        await step("namespaces and groups keep configs apart", config_scopes)
        await step("register, query and deregister an instance", registration)
        await step("register a batch and select the healthy", batch)
        await step("subscriber is pushed each change within 5 s", subscription)
        await step("namespaces and groups keep services apart", service_scopes)
        await step("shutdown removes the ephemeral instance and leaves the persistent one", shutdown)
        if os.environ["CHECK_SLOW"]:
            await step("idle instance stays healthy, and idle listener alive, for 35 s", idle)
        if os.environ["CHECK_RESTART"]:
            await step("registration, subscription and listener recover from a restart", recovery)
    say("done")
    os._exit(0)


asyncio.run(main())
