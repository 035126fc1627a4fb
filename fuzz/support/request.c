#include "request.h"

#include <ctype.h>

#include "envelope.pb-c.h"

request request_read(script *text, nacre_str verb, nacre_str line)
{
    request asked = {.verb = verb};
    nacre_str_cut(line, NACRE_STR(" || "), &line, &asked.body);
    nacre_str_cut(line, NACRE_STR(" | "), &asked.target, &line);
    asked.target = script_text(text, asked.target);
    while (line.size > 0 && asked.header_count < REQUEST_HEADERS_MAX) {
        nacre_header header;
        nacre_str_cut(line, NACRE_STR(" | "), &header.name, &line);
        nacre_str_cut(script_text(text, header.name), NACRE_STR(": "), &header.name, &header.value);
        asked.headers[asked.header_count++] = header;
    }
    asked.body = nacre_str_is(asked.target, "-") ? script_bytes(text, asked.body) : script_text(text, asked.body);
    if (request_is_http(&asked) && asked.body.size > 0) {
        bool json = asked.body.data[0] == '{' || asked.body.data[0] == '[';
        request_offer_header(&asked, "Content-Type",
                             nacre_str_of(json ? "application/json" : "application/x-www-form-urlencoded"));
    }
    return asked;
}

bool request_is_http(const request *asked)
{
    return asked->verb.size > 0 && isupper((unsigned char)asked->verb.data[0]);
}

void request_offer_header(request *asked, const char *name, nacre_str value)
{
    for (size_t i = 0; i < asked->header_count; i++) {
        if (nacre_str_is(asked->headers[i].name, name)) {
            return;
        }
    }
    if (asked->header_count < REQUEST_HEADERS_MAX) {
        asked->headers[asked->header_count++] = (nacre_header){nacre_str_of(name), value};
    }
}

static ProtobufCBinaryData field_of(nacre_str text)
{
    return (ProtobufCBinaryData){text.size, (uint8_t *)text.data};
}

nacre_str request_envelope(script *text, const request *asked)
{
    if (nacre_str_is(asked->target, "-")) {
        return asked->body;
    }
    Nacre__Envelope__Header headers[REQUEST_HEADERS_MAX];
    Nacre__Envelope__Header *listed[REQUEST_HEADERS_MAX];
    for (size_t i = 0; i < asked->header_count; i++) {
        listed[i] = &headers[i];
        nacre__envelope__header__init(listed[i]);
        headers[i].name = field_of(asked->headers[i].name);
        headers[i].value = field_of(asked->headers[i].value);
    }
    Nacre__Envelope__Metadata metadata = NACRE__ENVELOPE__METADATA__INIT;
    metadata.type = field_of(asked->target);
    metadata.headers = listed;
    metadata.n_headers = asked->header_count;
    Nacre__Envelope__Body body = NACRE__ENVELOPE__BODY__INIT;
    body.json = field_of(asked->body);
    Nacre__Envelope__Payload payload = NACRE__ENVELOPE__PAYLOAD__INIT;
    payload.metadata = &metadata;
    payload.body = &body;

    nacre_buf packed = {0};
    char *room = nacre_buf_reserve(&packed, nacre__envelope__payload__get_packed_size(&payload));
    packed.size = nacre__envelope__payload__pack(&payload, (uint8_t *)room);
    return script_keep(text, &packed);
}
