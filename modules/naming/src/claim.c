/* The layout of records. Numbers are big-endian, and a text follows its length.
 *
 *     key       kind, namespace, group, service, then a connection (8 bytes) or an address
 *     address   ip, port (2)
 *     value     stamp (8), then for a marker its deregistered stamp (8); else lingering (1) and instances, each a text
 *     instance  address, enabled (1), weight (8), cluster, id, metadata, healthy (1)
 */
#include "packing.h"
#include "private.h"

#define PORT_BYTES 2

void nacre_service_key(nacre_buf *key, const nacre_service_name *name)
{
    pack_text(key, name->space);
    pack_text(key, name->group);
    pack_text(key, name->name);
}

void nacre_address_key(nacre_buf *key, nacre_str ip, uint16_t port)
{
    pack_text(key, ip);
    nacre_buf_add_be(key, port, PORT_BYTES);
}

void nacre_override_key(nacre_buf *key, nacre_str ip, uint16_t port, nacre_str cluster)
{
    nacre_address_key(key, ip, port);
    nacre_buf_add_str(key, cluster);
}

void nacre_claim_key(nacre_buf *key, const nacre_claim_content *content)
{
    nacre_buf_add_char(key, (char)content->kind);
    nacre_service_key(key, &content->service);
    if (content->kind == NACRE_CLAIM_CONNECTION) {
        nacre_buf_add_be(key, content->connection, 8);
    } else {
        NACRE_ASSERT(content->instance_count == 1);
        nacre_address_key(key, content->instances->ip, content->instances->port);
    }
}

static void pack_instance(nacre_buf *packed, const nacre_instance *instance)
{
    uint64_t weight_bits = 0;
    memcpy(&weight_bits, &instance->weight, sizeof weight_bits);
    nacre_address_key(packed, instance->ip, instance->port);
    nacre_buf_add_be(packed, instance->enabled, 1);
    nacre_buf_add_be(packed, weight_bits, 8);
    pack_text(packed, instance->cluster);
    pack_text(packed, instance->id);
    pack_text(packed, instance->metadata);
    nacre_buf_add_be(packed, instance->healthy, 1);
}

void nacre_claim_value(nacre_buf *value, const nacre_claim_content *content)
{
    nacre_buf_add_be(value, content->stamp, 8);
    if (content->kind == NACRE_CLAIM_MARKER) {
        nacre_buf_add_be(value, content->deregistered_stamp, 8);
        return;
    }
    nacre_buf_add_be(value, content->lingering, 1);
    nacre_buf packed = {0};
    for (size_t i = 0; i < content->instance_count; i++) {
        packed.size = 0;
        pack_instance(&packed, &content->instances[i]);
        pack_text(value, nacre_buf_str(&packed));
    }
    nacre_buf_free(&packed);
}

static bool unpack_service(nacre_str *rest, nacre_service_name *name)
{
    return unpack_text(rest, &name->space) && unpack_text(rest, &name->group) && unpack_text(rest, &name->name);
}

static bool unpack_address(nacre_str *rest, nacre_instance *instance)
{
    uint64_t port = 0;
    bool whole = unpack_text(rest, &instance->ip) && unpack_number(rest, PORT_BYTES, &port);
    instance->port = (uint16_t)port;
    return whole;
}

static bool unpack_instance(nacre_str packed, nacre_instance *instance)
{
    uint64_t enabled = 0;
    uint64_t weight_bits = 0;
    uint64_t healthy = 0;
    bool whole = unpack_address(&packed, instance) && unpack_number(&packed, 1, &enabled) &&
                 unpack_number(&packed, 8, &weight_bits) && unpack_text(&packed, &instance->cluster) &&
                 unpack_text(&packed, &instance->id) && unpack_text(&packed, &instance->metadata) &&
                 unpack_number(&packed, 1, &healthy);
    instance->enabled = enabled != 0;
    instance->healthy = healthy != 0;
    memcpy(&instance->weight, &weight_bits, sizeof weight_bits);
    return whole && packed.size == 0;
}

bool nacre_service_key_read(nacre_str key, nacre_service_name *name)
{
    return unpack_service(&key, name) && key.size == 0;
}

nacre_instance nacre_address_read(nacre_str address)
{
    nacre_instance instance = {0};
    bool whole = unpack_address(&address, &instance);
    NACRE_ASSERT(whole);
    return instance;
}

static nacre_claim *new_claim(nacre_claim fields)
{
    held_claim *held = nacre_alloc(sizeof *held + fields.instance_count * sizeof(copy));
    held->claim = fields;
    for (size_t i = 0; i < fields.instance_count; i++) {
        held->copies[i].claim = &held->claim;
    }
    return &held->claim;
}

static nacre_claim *read_marker(nacre_claim fields, nacre_str address, nacre_str value)
{
    nacre_str rest = address;
    if (!unpack_address(&rest, &(nacre_instance){0}) || rest.size > 0 ||
        !unpack_number(&value, 8, &fields.deregistered_stamp)) {
        return NULL;
    }
    fields.instance_count = 1;
    nacre_claim *claim = new_claim(fields);
    copies_of(claim)->packed = address;
    return claim;
}

static nacre_claim *read_instances(nacre_claim fields, nacre_str value)
{
    uint64_t lingering = 0;
    if (!unpack_number(&value, 1, &lingering)) {
        return NULL;
    }
    fields.lingering = lingering != 0;
    for (nacre_str rest = value, packed; rest.size > 0; fields.instance_count++) {
        if (!unpack_text(&rest, &packed) || !unpack_instance(packed, &(nacre_instance){0})) {
            return NULL;
        }
    }
    if (fields.instance_count == 0 || (fields.instance_count > 1 && fields.kind != NACRE_CLAIM_CONNECTION)) {
        return NULL;
    }
    nacre_claim *claim = new_claim(fields);
    for (size_t i = 0; i < fields.instance_count; i++) {
        unpack_text(&value, &copies_of(claim)[i].packed);
    }
    return claim;
}

nacre_claim *nacre_claim_read(nacre_str key, nacre_str value, nacre_service_name *service)
{
    uint64_t kind = 0;
    nacre_claim fields = {0};
    /* The top bit of a stamp is kept free for ranking. */
    if (!unpack_number(&key, 1, &kind) || !unpack_service(&key, service) || !unpack_number(&value, 8, &fields.stamp) ||
        fields.stamp > INT64_MAX) {
        return NULL;
    }
    fields.kind = (uint8_t)kind;
    switch (kind) {
    case NACRE_CLAIM_MARKER:
        return read_marker(fields, key, value);
    case NACRE_CLAIM_CONNECTION:
        return unpack_number(&key, 8, &fields.connection) ? read_instances(fields, value) : NULL;
    case NACRE_CLAIM_LEASE:
    case NACRE_CLAIM_PERSISTENT:
        return read_instances(fields, value);
    default:
        return NULL;
    }
}

nacre_str nacre_copy_address(const copy *held)
{
    nacre_str rest = held->packed;
    unpack_address(&rest, &(nacre_instance){0});
    return nacre_str_at(held->packed.data, held->packed.size - rest.size);
}

nacre_instance nacre_copy_instance(const copy *held)
{
    nacre_instance instance = {.ephemeral = held->claim->kind != NACRE_CLAIM_PERSISTENT};
    bool whole = unpack_instance(held->packed, &instance);
    NACRE_ASSERT(whole);
    return instance;
}

nacre_instance nacre_claim_instance(const nacre_claim *claim, size_t index)
{
    NACRE_ASSERT(index < claim->instance_count);
    return nacre_copy_instance(&copies_of(claim)[index]);
}

nacre_str nacre_claim_address(const nacre_claim *claim, size_t index)
{
    NACRE_ASSERT(index < claim->instance_count);
    return nacre_copy_address(&copies_of(claim)[index]);
}
