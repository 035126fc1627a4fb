/* A gRPC consumer's labels are those of its connection. Few SDKs can set any, but most consumers are providers too, so
 * the metadata of the first instance that the connection has registered comes next. */
#include <nacre/hash.h>

#include "state.h"

static nacre_str own_metadata(const nacre_naming_client *client)
{
    uint32_t cursor = 0;
    const nacre_claim *first = client != NULL ? nacre_map_next(&client->claims, &cursor) : NULL;
    return first != NULL ? nacre_claim_instance(first, 0).metadata : (nacre_str){0};
}

/* A key may repeat here. Lookups find the first. */
void nacre_labels_of(nacre_buf *labels, const nacre_session_state *session)
{
    const nacre_str prefix = NACRE_STR("app_"); /* which the SDKs put before an application's own labels */
    for (size_t i = 0; i < session->client.label_count; i++) {
        nacre_label label = session->client.labels[i];
        size_t start = nacre_str_starts_with(label.name, prefix) ? prefix.size : 0;
        nacre_metadata_add(labels, nacre_str_slice(label.name, start, label.name.size), label.value);
    }
    nacre_buf_add_str(labels, own_metadata(session->naming));
}

void nacre_labels_review(nacre_naming_client *client)
{
    nacre_str metadata = own_metadata(client);
    uint64_t digest = metadata.size > 0 ? nacre_hash(0, metadata) : 0;
    if (digest == client->labels_digest) {
        return;
    }
    client->labels_digest = digest;
    NACRE_MAP_EACH (nacre_subscriber, subscriber, &client->subscriptions) {
        if (nacre_service_settings_of(subscriber->service)->selector.size > 0) {
            subscriber->notify(subscriber);
        }
    }
}
