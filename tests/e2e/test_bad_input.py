"""Malformed input gets an error that names the cause, and other clients carry on."""

import contextlib
import http.client
import random
import socket
import time

import grpc
import h2.connection
import h2.events
import pytest

from nacos_grpc import Client, Message, encode, eventually
from support import open_sockets

PUBLISH = b"POST /nacos/v1/cs/configs HTTP/1.1\r\nHost: x\r\nContent-Type: application/x-www-form-urlencoded\r\n"
PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + bytes([0, 0, 0, 4, 0, 0, 0, 0, 0])


@pytest.fixture(autouse=True)
def bystander(server):
    """A client that was connected all along is still served afterwards, and a new one is too."""
    server.publish("key", "kept")
    with Client(server) as client:
        yield
        assert client.query("key")["content"] == "kept"
    assert server.read("key") == "kept"


def connect(server):
    return socket.create_connection((server.host, server.port), timeout=20)


def answer_to(server, data):
    with connect(server) as connection:
        connection.sendall(data)
        response = http.client.HTTPResponse(connection)
        response.begin()
        return response.status, response.read().decode()


def form(body):
    return PUBLISH + b"Content-Length: %d\r\n\r\n" % len(body) + body


MALFORMED_HTTP = {
    "not HTTP": (b"hello there\r\n\r\n", 400, "method"),
    "a TLS handshake": (b"\x16\x03\x01\x02\x00\x01\x00\x01\xfc\x03\x03" + bytes(64), 400, "method"),
    "a broken version": (b"GET /nacos/ HTTP/x\r\n\r\n", 400, "version"),
    "a control character in a header": (b"GET /nacos/ HTTP/1.1\r\nHo\x01st: x\r\n\r\n", 400, "header"),
    "a negative length": (PUBLISH + b"Content-Length: -1\r\n\r\n", 400, "content-length"),
    "two lengths": (PUBLISH + b"Content-Length: 1\r\nContent-Length: 2\r\n\r\nab", 400, "content-length"),
    "a length and chunks": (
        PUBLISH + b"Content-Length: 3\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
        400,
        "length",
    ),
    "a broken chunk": (PUBLISH + b"Transfer-Encoding: chunked\r\n\r\nzz\r\n", 400, "chunk"),
    "endless headers": (b"GET /nacos/ HTTP/1.1\r\n" + b"A: %s\r\n" % (b"b" * 1000) * 2000, 431, "bytes"),
    "a broken escape in the query": (b"GET /nacos/v1/cs/configs?group=g&dataId=%zz HTTP/1.1\r\n\r\n", 400, "%"),
    "a cut escape in a form": (form(b"dataId=key&group=DEFAULT_GROUP&content=100%"), 400, "%"),
    "a missing parameter": (form(b"group=DEFAULT_GROUP&content=x"), 400, "dataId"),
    "broken JSON": (
        b"POST /nacos/v1/ns/instance?serviceName=s&ip=127.0.0.1&port=1&metadata=%7B HTTP/1.1\r\n\r\n",
        400,
        "metadata",
    ),
    "an unknown route": (b"GET /nacos/v1/nothing HTTP/1.1\r\n\r\n", 404, "/v1/nothing"),
}


def test_malformed_http_gets_a_4xx_that_names_the_cause(server):
    for name, (request, status, cause) in MALFORMED_HTTP.items():
        seen, text = answer_to(server, request)
        assert (seen, cause.lower() in text.lower()) == (status, True), f"{name}: {text}"


@pytest.mark.parametrize("place", ["params", "data"])
def test_content_is_decoded_exactly_once_from_a_query_or_a_form(server, place):
    content = "a+b c%2B%20&d=100%"
    assert server.post("/v1/cs/configs", **{place: {"dataId": "odd", "group": "DEFAULT_GROUP", "content": content}}).ok
    assert server.read("odd") == content


def test_a_body_over_the_limit_is_refused_before_it_is_sent(server):
    status, text = answer_to(server, PUBLISH + b"Content-Length: 33554433\r\n\r\n")
    assert status == 413 and "33554432" in text


def test_a_client_that_sends_such_a_body_anyway_still_gets_the_refusal(server):
    assert answer_to(server, form(b"x" * (40 << 20)))[0] == 413


def test_a_slow_upload_of_such_a_body_is_not_reset_before_it_reads_the_refusal(server):
    with connect(server) as connection:
        connection.sendall(PUBLISH + b"Content-Length: 33554433\r\n\r\n")
        for _ in range(70):  # two of the server's periods of lingering
            connection.sendall(b"x" * 1000)
            time.sleep(0.1)
        assert connection.makefile("rb").readline().startswith(b"HTTP/1.1 413")


def test_an_endless_chunked_body_is_cut_off_at_the_limit(server):
    chunks = (b"100000\r\n" + b"x" * 0x100000 + b"\r\n") * 33
    assert answer_to(server, PUBLISH + b"Transfer-Encoding: chunked\r\n\r\n" + chunks)[0] == 413


def frame(kind, flags, stream, payload):
    return len(payload).to_bytes(3) + bytes([kind, flags]) + stream.to_bytes(4) + payload


def frames_until_closed(server, data):
    with connect(server) as connection:
        connection.sendall(data)
        received = connection.makefile("rb").read()
    while received:
        size = 9 + int.from_bytes(received[:3])
        yield received[3], received[9:size]
        received = received[size:]


@pytest.mark.parametrize(
    ("frames", "code"),
    [
        (frame(0, 0, 0, b"data on stream 0"), 1),
        (frame(4, 0, 0, b"odd"), 6),
        (frame(1, 5, 1, b"\xff" * 20), 9),
        (frame(8, 0, 0, b"\x7f\xff\xff\xff"), 3),
    ],
    ids=["PROTOCOL_ERROR", "FRAME_SIZE_ERROR", "COMPRESSION_ERROR", "FLOW_CONTROL_ERROR"],
)
def test_malformed_http2_gets_a_goaway_with_the_cause(server, frames, code):
    goaways = [payload for kind, payload in frames_until_closed(server, PREFACE + frames) if kind == 7]
    assert [int.from_bytes(payload[4:8]) for payload in goaways] == [code]


def begin_call(body):
    """An HTTP/2 session with a call ready to be sent, whose body is these bytes in place of a framed message."""
    session = h2.connection.H2Connection()
    session.initiate_connection()
    target = {":method": "POST", ":scheme": "http", ":authority": "x", ":path": "/Request/request"}
    session.send_headers(1, [*target.items(), ("content-type", "application/grpc")])
    session.send_data(1, body, end_stream=True)
    return session


def grpc_status(server, body):
    session = begin_call(body)
    headers = {}
    with connect(server) as connection:
        connection.sendall(session.data_to_send())
        while b"grpc-status" not in headers:
            received = connection.recv(65536)
            assert received
            for event in session.receive_data(received):
                if isinstance(event, h2.events.ResponseReceived | h2.events.TrailersReceived):
                    headers |= dict(event.headers)
    return int(headers[b"grpc-status"]), headers.get(b"grpc-message", b"").decode()


def test_broken_grpc_framing_gets_a_status_with_the_cause(server):
    status, message = grpc_status(server, b"\x00\xff\xff\xff\xff")
    assert status == 8 and "33554432" in message
    for body in (b"\x00\x00\x00\x00\x09cut", b"\x01\x00\x00\x00\x01z", b""):
        status, message = grpc_status(server, body)
        assert status != 0 and message


@pytest.mark.parametrize("payload", [b"\xff" * 12, b"\x12\x7fshort", b""], ids=["garbage", "cut", "empty"])
def test_malformed_protobuf_gets_a_typed_error(server, payload):
    with grpc.insecure_channel(server.address, options=[("grpc.enable_http_proxy", 0)]) as channel:
        try:
            reply = Message(channel.unary_unary("/Request/request")(payload, timeout=20))
            cause = reply["message"] if reply.type == "ErrorResponse" else ""
        except grpc.RpcError as error:
            cause = error.details() if error.code() == grpc.StatusCode.INTERNAL else ""
    assert "Payload" in cause


def test_malformed_json_gets_a_typed_error(server):
    with Client(server) as client:
        for body in (b"{", b"[]", b'{"dataId":"\xff"}', b"[" * 100_000, b"null"):
            reply = client.call("ConfigQueryRequest", body)
            assert not reply.ok and "JSON" in reply["message"], reply
        reply = client.call("ConfigPublishRequest", {"dataId": {"a": 1}, "group": "g", "content": "x"})
        assert not reply.ok and "dataId" in reply["message"]
        assert "NoSuchRequest" in client.call("NoSuchRequest")["message"]
        assert client.query("key").ok


def test_a_refusal_of_json_gives_the_place_and_quotes_nothing(server):
    with Client(server) as client:
        for body in (rb'{"content":"hunter2\q"}', b'{"content":"hunter2', b'{"content" "hunter2"}'):
            message = client.call("ConfigPublishRequest", body)["message"]
            assert "at byte" in message and "hunter" not in message


def test_corrupted_and_abandoned_requests_leave_nothing_behind(server):
    idle = open_sockets(server)
    draw = random.Random(1)
    payload = encode("ServerCheckRequest", {"module": "internal"}, {"app": "x"})
    call = begin_call(b"\0" + len(payload).to_bytes(4) + payload)
    samples = [form(b"dataId=other&group=g&content=a%20b"), call.data_to_send()]
    for _ in range(600):
        data = bytearray(draw.choice(samples))
        for _ in range(draw.randrange(3)):
            data[draw.randrange(len(data))] = draw.randrange(256)
        with connect(server) as connection, contextlib.suppress(ConnectionError):
            connection.sendall(data[: draw.choice([len(data), draw.randrange(len(data))])])
            if draw.random() < 0.5:
                connection.shutdown(socket.SHUT_WR)
                connection.makefile("rb").read()
    eventually(lambda: open_sockets(server) <= idle)
