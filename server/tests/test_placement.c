/* Addresses outside loopback are from the documentation range, and are only compared, never contacted. */
#include "loading.h"
#include "settings/placement.h"

static void add_ip(nacre_buf *out, const char *label, const ip_address *ip)
{
    nacre_address_text text;
    nacre_buf_printf(out, " %s %s", label, nacre_address_print(ip_describe(ip, &text)).text);
}

/* `expected` is the whole description, or a part of the failure's message. */
static void assert_placed(const char *flags, const char *file, const char *expected)
{
    loaded result = load((invocation){.flags = flags, .file = file});
    assert_ok(result.status);
    placement place;
    if (placement_find(&result.settings, &place, &result.error) != NACRE_OK) {
        assert_contains(nacre_str_of(result.error.message), expected);
        unload(&result);
        return;
    }
    nacre_buf seen = {0};
    nacre_buf_printf(&seen, "self %s", nacre_address_print(place.self).text);
    add_ip(&seen, "on", &place.bind);
    if (place.has_peer_port) {
        add_ip(&seen, "peers", &place.peer_bind);
    }
    for (size_t i = 0; i < place.members.count; i++) {
        nacre_buf_printf(&seen, "%s%s",
                         i > 0        ? ","
                         : place.join ? " join "
                                      : " of ",
                         nacre_address_print(place.members.items[i]).text);
    }
    assert_str(nacre_buf_str(&seen), expected);
    nacre_buf_free(&seen);
    unload(&result);
}

static const char secret[] = "0123456789abcdef\r\n";

TEST(a_standalone_server_has_a_peer_port_only_with_a_secret)
{
    assert_placed("", NULL, "self 127.0.0.1:8848 on 127.0.0.1:8848");
    assert_placed("--bind [::1] --port 1", NULL, "self [::1]:1 on [::1]:1");
    assert_placed("--cluster-secret-file FILE", secret, "self 127.0.0.1:8848 on 127.0.0.1:8848 peers 127.0.0.1:9849");
    assert_placed("--cluster-secret-file FILE --bind 0.0.0.0", secret, "pass --advertise");
    assert_placed("--cluster-secret-file FILE", " \n", "is empty");
    assert_placed("--cluster-secret-file FILE", "accept: b", "must hold one secret");
    assert_placed("--cluster-secret-file FILE", "a\naccept:\n", "must hold one secret");
    assert_placed("--cluster-secret-file FILE", "a\naccept: b\naccept: c", "must hold one secret");
    assert_placed("--bind 127.0.0.1:80", NULL, "--bind: \"127.0.0.1:80\" is not an IP address or a host name without");
}

TEST(a_cluster_conf_gives_the_intended_members)
{
    assert_placed("--cluster-conf FILE --bind 127.0.0.2",
                  "\xef\xbb\xbf#2024-01-01T10:00:00\r\n\r\n  127.0.0.1:8848  # first\r\n127.0.0.2\r\n#127.0.0.9:8848\n"
                  "127.0.0.2:8848, [::1]:8850?raft_port=1\n0::1\t::1",
                  "self 127.0.0.2:8848 on 127.0.0.2:8848 peers 127.0.0.2:9849 of "
                  "127.0.0.1:8848,127.0.0.2:8848,[::1]:8850,[0::1]:8848");
}

TEST(a_bad_entry_is_named_by_its_line)
{
    assert_placed("--cluster-conf FILE", "a\r\n#\r\nnode-c:88480", "line 3: \"node-c:88480\" has a port above 65535");
    assert_placed("--cluster-conf FILE", "a:65000", "line 1: \"a:65000\" leaves no room for the peer port");
    assert_placed("--cluster-conf FILE", "http://a:1", "is not HOST or HOST:PORT");
    assert_placed("--cluster-conf FILE", "# none", "names no member");
    assert_placed("--cluster 127.0.1:1", NULL, "--cluster: \"127.0.1:1\" is not HOST or HOST:PORT");
    assert_placed("--cluster 0.0.0.0:1", NULL, "is not an address at which a member can be reached");
}

TEST(a_member_is_the_one_local_entry)
{
    assert_placed("--cluster 203.0.113.1:7000,127.0.0.5:7000 --cluster-secret-file FILE", secret,
                  "self 127.0.0.5:7000 on 127.0.0.5:7000 peers 127.0.0.5:8001 of 203.0.113.1:7000,127.0.0.5:7000");
    assert_placed("--cluster localhost:10,localhost:20 --port 20", NULL,
                  "self localhost:20 on 127.0.0.1:20 peers 127.0.0.1:1021 of localhost:10,localhost:20");
    assert_placed("--cluster localhost:10,localhost:20 --advertise 127.0.0.1:10", NULL,
                  "self localhost:10 on 127.0.0.1:10 peers 127.0.0.1:1011 of localhost:10,localhost:20");
}

TEST(a_member_that_cannot_tell_which_entry_it_is_says_so)
{
    assert_placed("--cluster 127.0.0.1,127.0.0.2", NULL, "both 127.0.0.1:8848 and 127.0.0.2:8848 are on this machine");
    assert_placed("--cluster 203.0.113.1,203.0.113.2", NULL, "no entry has an address of this machine");
    assert_placed("--cluster 127.0.0.1:10,127.0.0.1:20 --port 30", NULL, "and the port 30; pass --advertise");
    assert_placed("--cluster 127.0.0.1 --advertise 127.0.0.2", NULL, "127.0.0.2:8848 is not in the list of members");
}

TEST(a_member_behind_address_translation_needs_a_bind_address)
{
    assert_placed("--cluster 203.0.113.1:10 --advertise 203.0.113.1:10 --cluster-secret-file FILE", secret,
                  "pass --bind");
    assert_placed(
        "--cluster 203.0.113.1:10 --advertise 203.0.113.1:10 --cluster-secret-file FILE --bind 0.0.0.0 --port 20",
        secret, "self 203.0.113.1:10 on 0.0.0.0:20 peers 0.0.0.0:1021 of 203.0.113.1:10");
}

TEST(without_a_secret_the_peers_stay_on_loopback)
{
    assert_placed("--cluster 127.0.0.1,203.0.113.1", NULL,
                  "203.0.113.1:8848 is not on loopback, so the members need a");
    assert_placed("--join 203.0.113.1", NULL, "203.0.113.1:8848 is not on loopback");
    assert_placed("--join 127.0.0.1 --advertise 203.0.113.7", NULL, "203.0.113.7:8848 is not on loopback");
    assert_placed("--cluster 127.0.0.3 --bind 0.0.0.0", NULL,
                  "self 127.0.0.3:8848 on 0.0.0.0:8848 peers 127.0.0.3:9849 of 127.0.0.3:8848");
}

TEST(the_strongest_source_of_members_wins)
{
    const char *file = "nacos.member.list=127.0.0.1:10?raft_port=1,127.0.0.1:20\nserver.port=10";
    assert_placed("--config FILE", file,
                  "self 127.0.0.1:10 on 127.0.0.1:10 peers 127.0.0.1:1011 of 127.0.0.1:10,127.0.0.1:20");
    assert_placed("--config FILE --standalone", file, "self 127.0.0.1:10 on 127.0.0.1:10");
    assert_placed("--config FILE --join 127.0.0.2", file,
                  "self 127.0.0.1:10 on 127.0.0.1:10 peers 127.0.0.1:1011 join 127.0.0.2:8848");
    assert_placed("--cluster 127.0.0.1 --join 127.0.0.2", NULL, "--join and --cluster exclude each other");
    assert_placed("--address-server localhost", NULL, "is not http://HOST:PORT/PATH");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_standalone_server_has_a_peer_port_only_with_a_secret),
        cmocka_unit_test(a_cluster_conf_gives_the_intended_members),
        cmocka_unit_test(a_bad_entry_is_named_by_its_line),
        cmocka_unit_test(a_member_is_the_one_local_entry),
        cmocka_unit_test(a_member_that_cannot_tell_which_entry_it_is_says_so),
        cmocka_unit_test(a_member_behind_address_translation_needs_a_bind_address),
        cmocka_unit_test(without_a_secret_the_peers_stay_on_loopback),
        cmocka_unit_test(the_strongest_source_of_members_wins),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
