#include "host/server.h"

#include <signal.h>

#include "host/disk/host_disk.h"
#include "host/local_key.h"
#include "host/net/network.h"
#include "host/process.h"

static const int stop_signals[] = {SIGTERM, SIGINT};

typedef struct server {
    const settings *given;
    const placement *place;
    nacre_error *error;
    host *host;
    network *network;
    nacre_disk *disk;
    nacre_node *node;
    nacre_api *api;
    uv_signal_t signals[NACRE_COUNT(stop_signals)];
    bool stopping;
    nacre_arena texts;
} server;

static nacre_stream *accept_connection(void *context, network_party party, const nacre_accepted *accepted)
{
    server *self = context;
    return party == NETWORK_PEER ? nacre_cluster_accept(nacre_node_cluster(self->node), accepted)
                                 : nacre_api_accept(self->api, accepted);
}

static void receive_datagram(void *context, nacre_address from, nacre_str data)
{
    server *self = context;
    nacre_api_receive_datagram(self->api, from, data);
}

/* Supervisors often signal both a process and its group, so a second signal does not cut the drain short. */
static void begin_drain(uv_signal_t *handle, int number)
{
    server *self = handle->data;
    if (!self->stopping) {
        self->stopping = true;
        host_advance(self->host);
        nacre_log(&self->host->env, NACRE_INFO, "stopping on %s", number == SIGINT ? "SIGINT" : "SIGTERM");
        nacre_node_stop(self->node);
    }
}

static void node_stopped(void *context, const nacre_error *error)
{
    server *self = context;
    self->stopping = true;
    *self->error = *error;
    host_stop(self->host);
}

static void watch_signals(server *self)
{
    for (size_t i = 0; i < NACRE_COUNT(stop_signals); i++) {
        uv_signal_init(&self->host->uv, &self->signals[i]);
        self->signals[i].data = self;
        uv_signal_start(&self->signals[i], begin_drain, stop_signals[i]);
    }
}

/* Closing a handle restores the default action, which must not turn a clean exit into death by a late signal. */
static void ignore_signals(server *self)
{
    for (size_t i = 0; i < NACRE_COUNT(stop_signals); i++) {
        sigset_t blocked;
        sigemptyset(&blocked);
        sigaddset(&blocked, stop_signals[i]);
        pthread_sigmask(SIG_BLOCK, &blocked, NULL);
        uv_close((uv_handle_t *)&self->signals[i], NULL);
    }
}

static ip_address grpc_address(const placement *place)
{
    nacre_address_text text;
    return ip_with_port(place->bind, (uint16_t)(ip_describe(&place->bind, &text).port + GRPC_PORT_OFFSET));
}

static nacre_address_text show(ip_address ip)
{
    nacre_address_text text;
    return nacre_address_print(ip_describe(&ip, &text));
}

static bool listen_on(server *self, ip_address address, network_party party, const char *purpose)
{
    int result = network_listen(self->network, &address, party);
    if (result != 0) {
        const char *remedy = result == UV_EADDRINUSE ? "stop what listens there, or pass another --port"
                             : result == UV_EACCES   ? "pass a --port above 1023"
                                                     : "pass --bind with an address of this machine";
        nacre_fail(self->error, NACRE_IO, "cannot listen on %s (%s): %s; %s", show(address).text, purpose,
                   uv_strerror(result), remedy);
    }
    return result == 0;
}

static bool open_listeners(server *self)
{
    const placement *place = self->place;
    return listen_on(self, place->bind, NETWORK_CLIENT, "HTTP") &&
           listen_on(self, grpc_address(place), NETWORK_CLIENT, "gRPC, the main port + 1000") &&
           (!place->has_peer_port || listen_on(self, place->peer_bind, NETWORK_PEER, "peers, the main port + 1001"));
}

static bool is_guarded(const server *self)
{
    const nacre_api_guards *guards = &self->given->api.guards;
    return guards->clients || guards->admin || guards->console;
}

static void announce_exposure(const server *self)
{
    const nacre_env *env = &self->host->env;
    const nacre_api_guards *guards = &self->given->api.guards;
    if (ip_is_loopback(&self->place->bind)) {
        nacre_log(env, NACRE_INFO, "only this machine can connect; --bind 0.0.0.0 lets others in");
    } else if (!is_guarded(self)) {
        nacre_log(env, NACRE_WARN,
                  "there is no authentication: whoever can reach these ports can read and change everything; --auth "
                  "turns it on");
    } else if (!guards->clients || !guards->admin || !guards->console) {
        nacre_log(env, NACRE_WARN, "there is no authentication for%s%s%s: whoever can reach these ports can use them",
                  guards->clients ? "" : " [SDKs' routes]", guards->admin ? "" : " [operators' routes]",
                  guards->console ? "" : " [the console's routes]");
    }
}

static void announce(const server *self)
{
    const nacre_env *env = &self->host->env;
    const placement *place = self->place;
    nacre_log(env, NACRE_INFO, "Nacre %s listens on http://%s%s and, for gRPC, on %s", nacre_version(),
              show(place->bind).text, self->given->api.context_path.data, show(grpc_address(place)).text);
    char *path = realpath(self->given->data_dir.data, NULL);
    nacre_log(env, NACRE_INFO, "data is in %s", path != NULL ? path : self->given->data_dir.data);
    free(path);
    if (place->has_peer_port) {
        nacre_log(env, NACRE_INFO, "this is member %s; it listens for peers on %s",
                  nacre_address_print(place->self).text, show(place->peer_bind).text);
    }
    announce_exposure(self);
    nacre_log(env, NACRE_INFO,
              "SDKs since 2.0 connect to the port they are given + 1000, so expose both; either speaks both protocols");
    for (size_t i = 0; i < self->given->notes.count; i++) {
        const settings_note *note = &self->given->notes.items[i];
        if (note->level >= env->log_level) {
            log_write(self->given->log_format, note->level, note->text);
        }
    }
}

/* On a full disk the server must still start, so a failure is only a warning. */
static void offer_admin(server *self, nacre_str key)
{
    const nacre_env *env = &self->host->env;
    nacre_str url = nacre_arena_printf(&self->texts, "http://%s%s/", show(self->place->bind).text,
                                       self->given->api.context_path.data);
    nacre_error error;
    if (local_key_write(self->given->data_dir.data, &(local_key){url, key}, &error) != NACRE_OK) {
        nacre_log(env, NACRE_WARN, "%s; nacre reset-admin will not work here", error.message);
    }
    if (!nacre_node_has_admin(self->node)) {
        nacre_log(env, NACRE_WARN,
                  "this member knows of no administrator yet. Whoever first sends a password to %sv1/auth/users/admin "
                  "becomes one; nacre reset-admin also makes one",
                  url.data);
    }
}

static bool open_node(server *self)
{
    const placement *place = self->place;
    nacre_node_options options = self->given->node;
    options.config.store_bytes_max = self->given->store_bytes_max;
    options.cluster.self = place->self;
    options.cluster.seeds = place->members.items;
    options.cluster.seed_count = place->members.count;
    options.cluster.join = place->join;
    options.cluster.peer_port_offset = PEER_PORT_OFFSET;
    options.cluster.secret = place->secret;
    options.auth.local_key = is_guarded(self) ? local_key_make(&self->texts, &self->host->env) : (nacre_str){0};
    nacre_node_host lent = {&self->host->env, network_interface(self->network), self->disk, self, node_stopped};
    host_advance(self->host);
    self->node = nacre_node_open(&lent, &options, self->error);
    if (self->node != NULL) {
        self->api = nacre_api_new(lent.env, lent.net, self->node, &self->given->api);
    }
    if (self->node != NULL && is_guarded(self)) {
        offer_admin(self, options.auth.local_key);
    }
    return self->node != NULL;
}

/* The lock comes first, as "in use by process N" says more than a port that is taken; recovery comes last, so that a
 * start that fails for another reason writes nothing. Until the loop runs, connections and signals wait. */
static bool start(server *self)
{
    self->disk = host_disk_open(self->given->data_dir.data, self->given->store_bytes_max, self->error);
    if (self->disk == NULL || !open_listeners(self)) {
        return false;
    }
    announce(self);
    return open_node(self);
}

nacre_status server_run(const settings *given, const placement *place, nacre_error *error)
{
    size_t files_max = process_raise_file_limit();
    server self = {.given = given, .place = place, .error = error};
    self.host = host_new(given->log_level, given->log_format, error);
    if (self.host == NULL) {
        return error->status;
    }
    self.network = network_new(self.host, &(network_options){place->bind, place->peer_bind, files_max, &self,
                                                             accept_connection, receive_datagram, given->probe_denied});
    watch_signals(&self);
    if (start(&self)) {
        host_run(self.host);
    }

    self.stopping = true;
    host_discard_jobs(self.host);
    if (self.node != NULL) {
        nacre_api_free(self.api);
        nacre_node_free(self.node);
        local_key_remove(given->data_dir.data);
    }
    nacre_arena_free(&self.texts);
    network_close(self.network);
    host_disk_close(self.disk);
    if (error->status == NACRE_OK) {
        nacre_log(&self.host->env, NACRE_INFO, "stopped");
    }
    ignore_signals(&self);
    host_free(self.host);
    return error->status;
}
