"""Config long polling, as 1.x clients and the Node.js SDK do it (http.md 3.1)."""

import time

import pytest

from nacos_grpc import GROUP, PATIENCE, assert_text, changed, md5

core, beyond, slow = pytest.mark.core, pytest.mark.beyond, pytest.mark.slow
NO_HANGUP = {"Long-Pulling-Timeout-No-Hangup": "true"}


def at_once(http, *records, **options):
    started = time.monotonic()
    response = http.poll(*records, **options)
    assert time.monotonic() - started < 9, "the shortest hold is 10 s"
    return response


@core
def test_stale_md5_is_answered_at_once_in_url_encoding(http, name):
    http.store(name + ".yml", "a: 1")
    response = at_once(http, (name + ".yml", GROUP, md5("a: 0")))
    assert (response.status_code, response.text.strip()) == (200, f"{name}.yml%02{GROUP}%01")


@core
def test_every_differing_key_is_listed_with_its_tenant(http, name):
    http.store(name + "same", "a=1")
    http.store(name + "stale", "a=1")
    http.store(name + "unseen", "a=1", tenant=name)
    response = at_once(
        http,
        (name + "same", GROUP, md5("a=1")),
        (name + "stale", GROUP, md5("a=0")),
        (name + "unseen", GROUP, "", name),
        (name + "gone", GROUP, md5("a=1"), name),
        (name + "never", GROUP, ""),
    )
    assert changed(response) == [(name + "gone", GROUP, name), (name + "stale", GROUP), (name + "unseen", GROUP, name)]


@core
def test_held_poll_is_released_by_a_change_to_one_of_its_keys(http, name):
    http.store(name + "a", "a=1")
    http.store(name + "b", "b=1")
    poll = http.hold((name + "a", GROUP, md5("a=1")), (name + "b", GROUP, md5("b=1")))
    http.publish(name + "b", "b=2")
    assert changed(poll.result(PATIENCE)) == [(name + "b", GROUP)]
    http.read(name + "b", "b=2")


@core
def test_poll_for_a_missing_config_is_held_until_it_is_created(http, name):
    poll = http.hold((name, GROUP, "", name))
    http.publish(name, "a=1", tenant=name)
    assert changed(poll.result(PATIENCE)) == [(name, GROUP, name)]


@core
def test_long_record_with_an_empty_tenant_as_python_sends_it(http, name):
    http.store(name, "a=1")
    poll = http.hold((name, GROUP, md5("a=1"), ""))
    http.publish(name, "a=2")
    assert changed(poll.result(PATIENCE)) == [(name, GROUP)]


@core
def test_other_keys_and_unchanged_content_leave_a_poll_held(http, name):
    http.store(name, "a=1")
    poll = http.hold((name, GROUP, md5("a=1")))
    http.store(name, "a=1")
    http.store(name, "other", group="OTHER")
    http.store(name, "other", tenant=name)
    time.sleep(1)
    assert not poll.done()
    http.publish(name, "a=2")
    assert changed(poll.result(PATIENCE)) == [(name, GROUP)]


@core
def test_no_hangup_header_answers_at_once_with_an_empty_body(http, name):
    http.store(name, "a=1")
    assert_text(at_once(http, (name, GROUP, md5("a=1")), headers=NO_HANGUP), "")


@core
def test_poll_of_3000_keys(http, name):
    http.store(f"{name}-2999", "a=1")
    assert changed(at_once(http, *[(f"{name}-{n}", GROUP, "") for n in range(3000)])) == [(f"{name}-2999", GROUP)]


@core
def test_poll_for_nothing_is_400(http):
    assert http.poll().status_code == 400


@core
@slow
def test_quiet_poll_ends_with_an_empty_200_shortly_before_its_timeout(http, name):
    http.store(name, "a=1")
    started = time.monotonic()
    assert_text(http.poll((name, GROUP, md5("a=1")), timeout_ms=15000), "")
    assert 14 < time.monotonic() - started < 17


@core
@beyond
def test_poll_with_tenant_public_is_held_and_answered_in_that_spelling(http, name):
    http.store(name, "a=1")
    poll = http.hold((name, GROUP, md5("a=1"), "public"))
    http.publish(name, "a=2")
    assert changed(poll.result(PATIENCE)) == [(name, GROUP, "public")]


@core
@beyond
def test_record_with_too_many_parts_is_400(http, name):
    assert http.poll((name, GROUP, "", name, "extra")).status_code == 400
