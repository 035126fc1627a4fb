#include "front.h"

enum {
    PORT = 8848
};

static nacre_stream *accept_client(void *context, const nacre_accepted *accepted)
{
    return nacre_api_accept(context, accepted);
}

front *front_open(const nacre_api_options *options)
{
    front *f = NACRE_NEW(front);
    nacre_api_options defaults = nacre_api_defaults();
    f->rig = rig_open(1, NULL);
    rig_node *server = &f->rig->nodes[0];
    f->api = nacre_api_new(&f->rig->fake.env, &server->host->net, server->node, options != NULL ? options : &defaults);
    fake_host_listen(server->host, PORT, accept_client, f->api);
    fake_end_open(&f->client, fake_net_host(&f->rig->net, "127.0.0.9"));
    fake_end_connect(&f->client, "n1", PORT);
    rig_wait(f->rig, 1);
    return f;
}

void front_close(front *f)
{
    fake_end_close(&f->client);
    nacre_api_free(f->api);
    rig_close(f->rig);
    free(f);
}

nacre_str front_ask(front *f, const char *line, const char *headers, const char *form)
{
    nacre_buf request = {0};
    nacre_buf_printf(&request, "%s HTTP/1.1\r\nHost: localhost:8848\r\n%s", line, headers);
    if (form != NULL) {
        nacre_buf_printf(&request, "Content-Type: application/x-www-form-urlencoded\r\nContent-Length: %zu\r\n",
                         strlen(form));
    }
    nacre_buf_printf(&request, "\r\n%s", form != NULL ? form : "");
    f->client.received.size = 0;
    fake_end_send(&f->client, nacre_buf_str(&request));
    nacre_buf_free(&request);
    rig_wait(f->rig, 10);
    return nacre_buf_str(&f->client.received);
}
