/* Files are polled rather than watched, as that also sees a swapped symbolic link and a network file system. */
#include "host/credentials.h"

#include <sys/stat.h>

#include <openssl/ssl.h>

#include <nacre/hash.h>

#include "settings/secret_file.h"

enum {
    LOOK_INTERVAL_MS = 1000,
    SOURCE_PATHS_MAX = 4,
    SOURCES_MAX = 3,
};

/* Files that are read together. While the job is out, all of it is the job's. */
typedef struct source {
    const tls_recipe *recipe; /* NULL for the cluster secret */
    nacre_str paths[SOURCE_PATHS_MAX];
    uint64_t stamp_seen;
    uint64_t stamp_taken;
    nacre_error complaint; /* the last one, so that it is logged once */

    bool read; /* and then the rest is what came of it */
    nacre_error outcome;
    SSL_CTX *context;
    nacre_cluster_secrets secrets;
} source;

struct credentials {
    const nacre_env *env;
    const settings *given;
    tls_layer *layer;
    nacre_cluster *cluster;
    nacre_timer timer;
    bool reload_asked;

    nacre_job look;
    bool forced;
    nacre_arena texts;
    source sources[SOURCES_MAX];
    size_t source_count;
};

static const char *party_of(const source *self)
{
    return self->recipe->role == TLS_FOR_PEERS ? "peers" : "clients";
}

/* Changes with any of the files. 0 if one is a pipe or the like, which cannot be read twice. */
static uint64_t stamp_of(const source *self)
{
    uint64_t stamp = 1;
    for (const nacre_str *path = self->paths; path < self->paths + SOURCE_PATHS_MAX; path++) {
        struct stat file = {0};
        if (path->size > 0 && stat(path->data, &file) == 0 && !S_ISREG(file.st_mode)) {
            return 0;
        }
        uint64_t marks[] = {file.st_dev, file.st_ino, file.st_size, file.st_ctim.tv_sec, file.st_ctim.tv_nsec};
        stamp = nacre_hash(stamp, nacre_str_at(marks, sizeof marks));
    }
    return stamp;
}

static void read_source(credentials *self, source *each)
{
    each->outcome.status = NACRE_OK;
    if (each->recipe == NULL) {
        each->outcome.status = secret_file_read(&self->texts, each->paths[0].data,
                                                settings_origin_of(self->given, "cluster-secret-file").where,
                                                &each->secrets, &each->outcome);
    } else if ((each->context = tls_context_new(each->recipe, &each->outcome)) != NULL) {
        each->outcome.status = tls_context_check(each->context, each->recipe, &each->outcome);
    }
}

/* A change counts once two looks agree on it, since a file may be half written, or the key not yet replaced. */
static void look(nacre_job *job)
{
    credentials *self = NACRE_OWNER(job, credentials, look);
    for (source *each = self->sources; each < self->sources + self->source_count; each++) {
        uint64_t stamp = stamp_of(each);
        each->read = stamp != 0 && (self->forced || (stamp == each->stamp_seen && stamp != each->stamp_taken));
        each->stamp_seen = stamp;
        if (each->read) {
            read_source(self, each);
        }
    }
}

static void take_context(credentials *self, source *each)
{
    nacre_log(self->env, NACRE_INFO, "TLS for %s now uses the certificate %s", party_of(each),
              tls_context_describe(each->context).text);
    tls_layer_use(self->layer, each->recipe->role, each->context);
    each->context = NULL;
}

static void take_secrets(credentials *self, source *each)
{
    nacre_cluster_secrets held = nacre_cluster_get_secrets(self->cluster);
    nacre_cluster_secrets read = each->secrets;
    bool same_proved = nacre_str_equal(read.proved, held.proved);
    if (!same_proved && !nacre_str_equal(read.spare, held.proved)) {
        nacre_fail(
            &each->outcome, NACRE_INVALID,
            "%s lacks the secret in use, which would cut this member off; keep that one after \"" SECRET_SPARE_MARK
            "\" until every member has the new one first",
            each->paths[0].data);
    } else if (!same_proved || !nacre_str_equal(read.spare, held.spare)) {
        nacre_log(self->env, NACRE_INFO, "read the cluster secret again: proving %s, and accepting %s",
                  same_proved ? "the same one" : "a new one", read.spare.size > 0 ? "a second" : "no other");
        if (secret_is_short(read)) {
            nacre_log(self->env, NACRE_WARN, SECRET_SHORT_WARNING);
        }
        nacre_cluster_set_secrets(self->cluster, read);
    }
}

/* What was refused is read again at each look: a certificate that is not valid yet becomes so by itself. */
static void take(credentials *self, source *each)
{
    if (each->outcome.status == NACRE_OK) {
        each->recipe != NULL ? take_context(self, each) : take_secrets(self, each);
    }
    if (each->outcome.status == NACRE_OK) {
        each->stamp_taken = each->stamp_seen;
        each->complaint = (nacre_error){0};
    } else if (self->forced || strcmp(each->outcome.message, each->complaint.message) != 0) {
        each->complaint = each->outcome;
        nacre_log(self->env, NACRE_WARN, "keeping the previous %s%s: %s",
                  each->recipe != NULL ? "TLS files for " : "cluster secret",
                  each->recipe != NULL ? party_of(each) : "", each->outcome.message);
    }
}

static void release_results(nacre_job *job)
{
    credentials *self = NACRE_OWNER(job, credentials, look);
    for (source *each = self->sources; each < self->sources + self->source_count; each++) {
        SSL_CTX_free(each->context);
        each->context = NULL;
    }
    nacre_arena_free(&self->texts);
    self->texts = (nacre_arena){0};
}

static void looked(nacre_job *job)
{
    credentials *self = NACRE_OWNER(job, credentials, look);
    for (source *each = self->sources; each < self->sources + self->source_count; each++) {
        if (each->read) {
            take(self, each);
        }
    }
    release_results(job);
    nacre_timer_start(self->env->loop, &self->timer, self->reload_asked ? 0 : LOOK_INTERVAL_MS);
}

static void begin_look(nacre_timer *timer)
{
    credentials *self = NACRE_OWNER(timer, credentials, timer);
    self->forced = self->reload_asked;
    self->reload_asked = false;
    self->env->submit(self->env->context, NACRE_LANE_POOL, &self->look);
}

/* A certificate that others will refuse is only a warning here: there is none to keep, and plain clients may remain. */
static bool load_context(credentials *self, const tls_recipe *recipe, nacre_error *error)
{
    source *added = &self->sources[self->source_count++];
    *added = (source){
        recipe, {recipe->cert.path, recipe->key.path, recipe->password_file.path, recipe->ca.path}, .read = true};
    added->stamp_seen = added->stamp_taken = stamp_of(added);
    read_source(self, added);
    if (added->context == NULL) {
        *error = added->outcome;
        return false;
    }
    take_context(self, added);
    if (added->outcome.status != NACRE_OK) {
        nacre_log(self->env, NACRE_WARN, "%s", added->outcome.message);
    }
    return true;
}

credentials *credentials_load(const nacre_env *env, const settings *given, tls_layer *layer, nacre_error *error)
{
    credentials *self = NACRE_NEW(credentials);
    *self = (credentials){env, given, layer, .timer.fire = begin_look,
                          .look = {.work = look, .done = looked, .discard = release_results}};
    const tls_settings *tls = &given->tls;
    if ((tls_serves_clients(tls) && !load_context(self, &tls->clients, error)) ||
        (tls->peer_mode != TLS_OFF && !load_context(self, &tls->peers, error))) {
        credentials_free(self);
        return NULL;
    }
    if (given->cluster_secret_file.size > 0) {
        /* With no stamp, as it was read some time ago. */
        self->sources[self->source_count++].paths[0] = given->cluster_secret_file;
    }
    return self;
}

void credentials_follow(credentials *self, nacre_cluster *cluster)
{
    self->cluster = cluster;
    if (self->source_count > 0) {
        nacre_timer_start(self->env->loop, &self->timer, LOOK_INTERVAL_MS);
    }
}

void credentials_reload(credentials *self)
{
    self->reload_asked = true;
    if (nacre_timer_running(&self->timer)) {
        nacre_timer_start(self->env->loop, &self->timer, 0);
    }
}

void credentials_free(credentials *self)
{
    if (self != NULL) {
        nacre_timer_stop(self->env->loop, &self->timer);
        free(self);
    }
}
