#include "site.h"

#include <nacre/hash.h>
#include <nacre/node/auth.h>

enum {
    SEGMENT_BYTES = 32 * 1024,
    WAIT_MS_MAX = 200 * 1000,
};

static void on_ending(nacre_timer *timer)
{
    site_kill(NACRE_OWNER(timer, site, ending));
}

static void on_stopped(void *context, const nacre_error *error)
{
    site *self = context;
    NACRE_ASSERT(error->status == NACRE_OK || error->message[0] != '\0');
    nacre_timer_start(self->fake.env.loop, &self->ending, 0);
}

static nacre_stream *accept_client(void *context, const nacre_accepted *accepted)
{
    return nacre_api_accept(((site *)context)->api, accepted);
}

static nacre_stream *accept_peer(void *context, const nacre_accepted *accepted)
{
    return nacre_cluster_accept(nacre_node_cluster(((site *)context)->node), accepted);
}

static void listen_to_all(site *self, bool on)
{
    uint16_t peer_port = (uint16_t)(SERVER_PORT + self->options.cluster.peer_port_offset);
    fake_host_listen(self->host, SERVER_PORT, on ? accept_client : NULL, self);
    fake_host_listen(self->host, peer_port, on ? accept_peer : NULL, self);
}

void site_open(site *self)
{
    *self = (site){
        .options = nacre_node_defaults(),
        .api_options = nacre_api_defaults(),
        .ending.fire = on_ending,
        .wait_left_ms = WAIT_MS_MAX,
    };
    fake_env_open(&self->fake, 1);
    self->fake.env.log_level = NACRE_DEBUG;
    fake_net_open(&self->network, self->fake.env.loop, 1);
    self->host = fake_net_host(&self->network, SERVER_HOST);
    self->users = (clients){.fake = &self->fake, .host = fake_net_host(&self->network, "127.0.0.9")};
    self->disk = sim_disk_new("data", 1);

    self->options.cluster.self = (nacre_address){NACRE_STR(SERVER_HOST), SERVER_PORT};
    self->options.cluster.wal = (nacre_wal_options){SEGMENT_BYTES, SEGMENT_BYTES};
    self->options.auth.bcrypt_cost = 4;
    self->api_options.allowed_origins = NACRE_STR("http://friend/, http://other");
    self->api_options.limits.deterministic = true;
}

void site_close(site *self)
{
    site_kill(self);
    clients_free(&self->users);
    NACRE_ASSERT(fake_host_open_sockets(self->host) == 0);
    fake_net_close(&self->network);
    NACRE_ASSERT(fake_env_settle(&self->fake) == NACRE_NEVER);
    sim_disk_free(self->disk);
    fake_env_close(&self->fake);
}

/* Its connections close. */
static void renew_api(site *self, nacre_api_options options)
{
    nacre_api_free(self->api);
    self->api = nacre_api_new(&self->fake.env, &self->host->net, self->node, &options);
    fake_env_settle(&self->fake);
    clients_receive(&self->users);
}

bool site_start(site *self)
{
    NACRE_ASSERT(self->node == NULL);
    nacre_node_host host = {&self->fake.env, &self->host->net, sim_disk_interface(self->disk), self, on_stopped};
    nacre_error error = {0};
    self->node = nacre_node_open(&host, &self->options, &error);
    if (self->node == NULL) {
        NACRE_ASSERT(error.status != NACRE_OK && error.message[0] != '\0');
        return false;
    }
    listen_to_all(self, true);
    renew_api(self, self->api_options);
    return true;
}

void site_kill(site *self)
{
    nacre_timer_stop(self->fake.env.loop, &self->ending);
    fake_env_discard_jobs(&self->fake);
    listen_to_all(self, false);
    nacre_api_free(self->api);
    nacre_node_free(self->node);
    self->api = NULL;
    self->node = NULL;
    sim_disk_crash(self->disk);
}

void site_step(site *self, script *text, nacre_str verb, nacre_str line)
{
    if (self->node == NULL) {
        return;
    }
    if (nacre_str_is(verb, "wait")) {
        uint64_t wait_ms = script_number(text, &line);
        wait_ms = NACRE_MIN(wait_ms, self->wait_left_ms);
        self->wait_left_ms -= wait_ms;
        fake_env_wait(&self->fake, wait_ms);
    } else if (nacre_str_is(verb, "hang-up")) {
        clients_hang_up(&self->users);
    } else if (nacre_str_is(verb, "udp")) {
        nacre_api_receive_datagram(self->api, (nacre_address){self->users.host->name, 1}, script_text(text, line));
    } else if (nacre_str_is(verb, "guard")) {
        self->api_options.guards = (nacre_api_guards){.clients = true, .admin = true, .console = true};
        renew_api(self, self->api_options);
    } else {
        clients_send(&self->users, text, request_read(text, verb, line));
    }
    fake_env_settle(&self->fake);
    clients_receive(&self->users);
}

static nacre_str get(site *self, const char *target)
{
    clients_send(&self->users, NULL, (request){.verb = NACRE_STR("GET"), .target = nacre_str_of(target)});
    return nacre_buf_str(&self->users.answer);
}

uint64_t site_survey(site *self)
{
    static const char *const targets[] = {
        "/v1/cs/configs?search=blur&dataId=&group=&pageNo=1&pageSize=100",
        "/v1/cs/history?search=accurate&dataId=a&group=g",
        "/v1/console/namespaces",
        "/v3/auth/role/list?pageNo=1&pageSize=100",
        "/v3/auth/permission/list?pageNo=1&pageSize=100",
    };
    uint64_t hash = 0;
    if (self->api_options.guards.clients) {
        nacre_api_options unguarded = self->api_options;
        unguarded.guards = (nacre_api_guards){0};
        renew_api(self, unguarded);
    }
    for (size_t i = 0; i < NACRE_COUNT(targets); i++) {
        hash = nacre_hash(hash, get(self, targets[i]));
    }
    /* A rate rule may refuse these before a restart and not after it. The machines' digest is then the only check. */
    nacre_str unused;
    return nacre_str_cut(get(self, "/nacre/limits"), NACRE_STR("\"rules\":[]"), &unused, &unused) ? hash : 0;
}

void site_check_restart(site *self, site_ending ending)
{
    uint64_t answers = site_survey(self);
    uint64_t digest = nacre_cluster_digest(nacre_node_cluster(self->node));
    if (ending == SITE_STOP) {
        nacre_node_stop(self->node);
        fake_env_settle(&self->fake);
        NACRE_ASSERT(self->node == NULL);
    }
    site_kill(self);
    if (ending == SITE_POWER_CUT) {
        sim_disk_lose_power(self->disk);
    }
    NACRE_ASSERT(site_start(self) && self->node != NULL && nacre_node_ready(self->node));
    NACRE_ASSERT(nacre_cluster_digest(nacre_node_cluster(self->node)) == digest);
    NACRE_ASSERT(site_survey(self) == answers);
    if (self->api_options.guards.clients) {
        renew_api(self, self->api_options);
    }
}
