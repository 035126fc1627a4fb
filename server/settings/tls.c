#include "settings/tls.h"

#include "settings/settings.h"

/* A file that is named turns on what it is for, so that forgetting a flag never leaves a port open. */
static void imply(const settings *given, const char *name, tls_mode *mode, const tls_file *file)
{
    if (settings_origin_of(given, name).source == SOURCE_DEFAULT && file->path.size > 0) {
        *mode = TLS_REQUIRED;
    }
}

static void locate_files(settings *given)
{
    tls_recipe *clients = &given->tls.clients;
    tls_recipe *peers = &given->tls.peers;
    clients->cert.where = settings_origin_of(given, "tls-cert").where;
    clients->key.where = settings_origin_of(given, "tls-key").where;
    clients->password_file.where = settings_origin_of(given, "tls-key-password-file").where;
    clients->ca.where = settings_origin_of(given, "tls-client-ca").where;
    peers->cert.where = settings_origin_of(given, "peer-tls-cert").where;
    peers->key.where = settings_origin_of(given, "peer-tls-key").where;
    peers->ca.where = settings_origin_of(given, "peer-tls-ca").where;
    peers->password_file = clients->password_file;
}

static void resolve_modes(settings *given)
{
    tls_settings *tls = &given->tls;
    imply(given, "tls", &tls->grpc_mode, &tls->clients.cert);
    imply(given, "tls-client-certs", &tls->clients.client_certs, &tls->clients.ca);
    imply(given, "peer-tls", &tls->peer_mode, &tls->peers.cert);
    imply(given, "peer-tls", &tls->peer_mode, &tls->peers.ca);
    settings_source http = settings_origin_of(given, "tls-http").source;
    if (http == SOURCE_DEFAULT || http < settings_origin_of(given, "tls").source) {
        tls->http_mode = tls->grpc_mode;
    }
}

static nacre_status check_clients(settings *given, nacre_error *error)
{
    const tls_settings *tls = &given->tls;
    const tls_recipe *clients = &tls->clients;
    bool turned_off = settings_origin_of(given, "tls").source != SOURCE_DEFAULT && !tls_serves_clients(tls);
    bool wanted = tls_serves_clients(tls) || clients->key.path.size > 0 || clients->client_certs != TLS_OFF;
    if (turned_off || !wanted) {
        return NACRE_OK;
    }
    if (clients->cert.path.size == 0) {
        return nacre_fail(error, NACRE_INVALID,
                          "TLS for clients needs a certificate in PEM: pass --tls-cert, or set Nacos's certChainFile");
    }
    if (clients->client_certs != TLS_OFF && clients->ca.path.size == 0) {
        return nacre_fail(error, NACRE_INVALID,
                          "%s: clients' certificates are always checked, so name their authority: pass "
                          "--tls-client-ca, or set Nacos's trustCollectionCertFile",
                          settings_origin_of(given, "tls-client-certs").where);
    }
    if (clients->client_certs == TLS_REQUIRED && (tls->grpc_mode != TLS_REQUIRED || tls->http_mode != TLS_REQUIRED)) {
        settings_add_note(given, NACRE_WARN,
                          NACRE_STR("a client that speaks plain text needs no certificate; --tls required refuses it"));
    }
    return NACRE_OK;
}

static nacre_status resolve_peers(tls_settings *tls, nacre_error *error)
{
    tls_recipe *peers = &tls->peers;
    peers->role = TLS_FOR_PEERS;
    if (peers->cert.path.size == 0 && peers->key.path.size == 0) {
        peers->cert = tls->clients.cert;
        peers->key = tls->clients.key;
        peers->password = tls->clients.password;
    }
    if (tls->peer_mode != TLS_OFF && peers->cert.path.size == 0) {
        return nacre_fail(error, NACRE_INVALID,
                          "TLS between members needs a certificate in PEM: pass --peer-tls-cert or --tls-cert, or set "
                          "Nacos's certChainFile");
    }
    if (tls->peer_mode != TLS_OFF && peers->ca.path.size == 0) {
        return nacre_fail(error, NACRE_INVALID,
                          "members always check each other's certificates, so name their authority: pass "
                          "--peer-tls-ca, or set Nacos's trustCollectionCertFile");
    }
    return NACRE_OK;
}

nacre_status tls_settings_resolve(settings *given, nacre_error *error)
{
    locate_files(given);
    resolve_modes(given);
    return check_clients(given, error) == NACRE_OK ? resolve_peers(&given->tls, error) : error->status;
}
