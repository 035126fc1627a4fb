/* The input is a script that writes a data directory, with true checksums unless it then damages them. A server starts
 * on it, a store receives its items as a snapshot, or a file is checked and handed to LMDB. */
#include <nacre/storage.h>

#include "fuzz.h"
#include "items.h"
#include "lmdb_file.h"
#include "mutator.h"
#include "site.h"
#include "storage/src/segment.h"
#include "storage/src/store_internal.h"

enum {
    FILE_BYTES_MAX = 16 * BLOCK_BYTES,
    WAIT_MS_MAX = 10 * 1000,
};

typedef struct stage {
    site server;
    script text;
    const nacre_disk *disk;
    nacre_error error;
    item_list items;
    bool wrote_records;

    segment segment; /* being written */
    uint64_t offset;
    uint64_t sequence;
    nacre_buf batch;
    log_state log;
} stage;

/* ---- The log ---- */

static void flush_batch(stage *self)
{
    segment *target = &self->segment;
    uint64_t span = batch_span(self->batch.size - BATCH_HEADER_BYTES);
    if (target->file != NULL && self->offset + span <= target->size_bytes) {
        NACRE_ASSERT(nacre_batch_write(self->disk, target, self->offset, self->sequence, &self->batch, &self->error) ==
                     NACRE_OK);
    }
    self->offset += span;
    self->sequence++;
    nacre_batch_begin(&self->batch);
}

/* `batch SKIP`: writes the records so far, after skipping that many sequence numbers. */
static void end_batch(stage *self, nacre_str line)
{
    self->sequence += script_number(&self->text, &line);
    flush_batch(self);
}

static void close_segment(stage *self)
{
    NACRE_ASSERT(self->segment.file == NULL || self->disk->sync(self->segment.file, &self->error) == NACRE_OK);
    nacre_segment_close(self->disk, &self->segment);
}

/* `segment NUMBER SIZE` */
static void begin_segment(stage *self, nacre_str line)
{
    segment *target = &self->segment;
    close_segment(self);
    *target = (segment){.number = script_number(&self->text, &line), .salt = 7};
    target->size_bytes = script_number(&self->text, &line) % (FILE_BYTES_MAX + 1);
    NACRE_ASSERT(nacre_file_create(self->disk, nacre_segment_name(target->number).text, &target->file, &self->error) ==
                 NACRE_OK);
    NACRE_ASSERT(self->disk->zero(target->file, 0, target->size_bytes, &self->error) == NACRE_OK);
    NACRE_ASSERT(nacre_segment_write_header(self->disk, target, &self->error) == NACRE_OK);
    self->offset = BLOCK_BYTES;
}

/* `base TERM INDEX`: a segment's first record, which later entries follow. */
static void add_base(stage *self, nacre_str line)
{
    self->log.term = script_number(&self->text, &line);
    self->log.last_index = script_number(&self->text, &line);
    nacre_batch_add(&self->batch,
                    &(log_record){.type = RECORD_START, .term = self->log.term, .index = self->log.last_index});
}

static void append(stage *self, uint8_t type, nacre_str payload)
{
    log_record entry = {RECORD_ENTRY, self->log.term, 0, ++self->log.last_index, type, payload};
    nacre_batch_add(&self->batch, &entry);
}

/* `entry TYPE PAYLOAD` */
static void add_entry(stage *self, nacre_str line)
{
    uint8_t type = (uint8_t)script_number(&self->text, &line);
    append(self, type, script_bytes(&self->text, line));
}

static void add_command(stage *self, nacre_str line)
{
    append(self, NACRE_RAFT_COMMAND, items_command(&self->text, line));
}

static void add_records(stage *self, nacre_str line)
{
    nacre_buf_add_str(&self->batch, script_bytes(&self->text, line));
}

/* ---- Other files, and damage ---- */

static file_name take_name(stage *self, nacre_str *line)
{
    static const char *const names[] = {NACRE_IDENTITY_NOTE, "identity.new", "identity.former", LMDB_FILE};
    nacre_str word = script_word(line);
    for (size_t i = 0; i < NACRE_COUNT(names); i++) {
        if (nacre_str_is(word, names[i])) {
            return nacre_file_name("%s", names[i]);
        }
    }
    return nacre_segment_name(script_number(&self->text, &word));
}

/* `note NAME CONTENT`; a number names that segment, here and below. */
static void write_note(stage *self, nacre_str line)
{
    file_name name = take_name(self, &line);
    NACRE_ASSERT(nacre_note_write(self->disk, name.text, script_bytes(&self->text, line), &self->error) == NACRE_OK);
}

/* `write NAME OFFSET BYTES` */
static void write_bytes(stage *self, nacre_str line)
{
    const nacre_disk *disk = self->disk;
    file_name name = take_name(self, &line);
    uint64_t offset = script_number(&self->text, &line) % FILE_BYTES_MAX;
    nacre_file *file = NULL;
    uint64_t size = 0;
    if (disk->open(disk->context, name.text, NACRE_OPEN_WRITE, &file, &size, &self->error) != NACRE_OK) {
        NACRE_ASSERT(nacre_file_create(disk, name.text, &file, &self->error) == NACRE_OK);
    }
    NACRE_ASSERT(offset <= size || disk->zero(file, size, offset - size, &self->error) == NACRE_OK);
    NACRE_ASSERT(disk->write(file, offset, script_bytes(&self->text, line), &self->error) == NACRE_OK);
    NACRE_ASSERT(disk->sync(file, &self->error) == NACRE_OK);
    disk->close(file);
}

static void remove_file(stage *self, nacre_str line)
{
    nacre_file_discard(self->disk, take_name(self, &line).text);
}

/* `flip BIT`: in the last item. */
static void flip_bit(stage *self, nacre_str line)
{
    uint64_t bit = script_number(&self->text, &line);
    if (self->items.count > 0) {
        nacre_str stored = self->items.items[self->items.count - 1].body;
        ((uint8_t *)stored.data)[bit / 8 % stored.size] ^= (uint8_t)(1 << bit % 8);
    }
}

static void write_checkpoint(stage *self, nacre_str line)
{
    (void)line;
    items_write(&self->items, self->disk);
    self->wrote_records |= self->items.count > 1;
}

static void check_lmdb(stage *self, nacre_str line)
{
    (void)line;
    lmdb_file_check(self->disk);
}

/* ---- Snapshots ---- */

static void read_snapshot(nacre_store *store, size_t piece_bytes, nacre_buf *stream)
{
    nacre_error error;
    nacre_snapshot *snapshot = nacre_snapshot_open(store);
    for (bool last = false; !last;) {
        NACRE_ASSERT(nacre_snapshot_read(snapshot, piece_bytes, stream, &last, &error) == NACRE_OK);
    }
    nacre_snapshot_close(snapshot);
}

/* A new store receives `stream`. If it installs it, it adds its own snapshot to `echo`. */
static bool relay(nacre_str stream, size_t piece_bytes, nacre_buf *echo)
{
    sim_disk *disk = sim_disk_new("other", 1);
    nacre_store *store = NULL;
    nacre_error error;
    NACRE_ASSERT(nacre_store_create(sim_disk_interface(disk), &store, &error) == NACRE_OK);
    NACRE_ASSERT(nacre_store_reopen(store, &error) == NACRE_OK);
    uint64_t before = sim_disk_digest(disk);
    nacre_status status = nacre_store_receive(store, true, fuzz_take(&stream, piece_bytes), &error);
    while (status == NACRE_OK && stream.size > 0) {
        status = nacre_store_receive(store, false, fuzz_take(&stream, piece_bytes), &error);
    }
    bool installed = status == NACRE_OK && nacre_store_install(store, &error) == NACRE_OK;
    if (installed) {
        read_snapshot(store, piece_bytes, echo);
    } else {
        NACRE_ASSERT(sim_disk_digest(disk) == before);
    }
    nacre_store_free(store);
    sim_disk_free(disk);
    return installed;
}

/* `snapshot PIECE OFFSET BYTES`: the items as a stream, overwritten from that offset. It fares alike whole and in
 * pieces, and what a store has installed, another takes from it unchanged. */
static void check_snapshot(stage *self, nacre_str line)
{
    size_t piece_bytes = 1 + script_number(&self->text, &line) % BLOCK_BYTES;
    nacre_str rest = items_as_snapshot(&self->items, &self->text);
    nacre_buf stream = {0};
    nacre_buf_add_str(&stream, fuzz_take(&rest, script_number(&self->text, &line)));
    nacre_str damage = script_bytes(&self->text, line);
    nacre_buf_add_str(&stream, damage);
    fuzz_take(&rest, damage.size);
    nacre_buf_add_str(&stream, rest);

    nacre_buf echoes[3] = {0};
    bool installed = relay(nacre_buf_str(&stream), SIZE_MAX, &echoes[0]);
    NACRE_ASSERT(relay(nacre_buf_str(&stream), piece_bytes, &echoes[1]) == installed);
    NACRE_ASSERT(!installed || relay(nacre_buf_str(&echoes[0]), SIZE_MAX, &echoes[2]));
    NACRE_ASSERT(nacre_str_equal(nacre_buf_str(&echoes[0]), nacre_buf_str(&echoes[1])));
    NACRE_ASSERT(nacre_str_equal(nacre_buf_str(&echoes[0]), nacre_buf_str(&echoes[2])));
    for (size_t i = 0; i < NACRE_COUNT(echoes); i++) {
        nacre_buf_free(&echoes[i]);
    }
    nacre_buf_free(&stream);
}

/* ---- The server ---- */

/* A directory that is refused stays as it was. */
static void start(stage *self, nacre_str line)
{
    (void)line;
    close_segment(self);
    uint64_t before = sim_disk_digest(self->server.disk);
    NACRE_ASSERT(site_start(&self->server) || sim_disk_digest(self->server.disk) == before);
}

static void run(stage *self, nacre_str verb, nacre_str line)
{
    static const struct {
        const char *verb;
        void (*run)(stage *self, nacre_str line);
    } steps[] = {
        {"segment", begin_segment},
        {"base", add_base},
        {"entry", add_entry},
        {"command", add_command},
        {"log", add_records},
        {"batch", end_batch},
        {"note", write_note},
        {"write", write_bytes},
        {"remove", remove_file},
        {"flip", flip_bit},
        {"checkpoint", write_checkpoint},
        {"snapshot", check_snapshot},
        {"lmdb", check_lmdb},
        {"start", start},
    };
    script_set(&self->text, "last", self->log.last_index);
    if (self->server.node != NULL) {
        site_step(&self->server, &self->text, verb, line);
        return;
    }
    for (size_t i = 0; i < NACRE_COUNT(steps); i++) {
        if (nacre_str_is(verb, steps[i].verb)) {
            steps[i].run(self, line);
        }
    }
    items_step(&self->items, &self->text, verb, line);
}

static bool serves_alone(const site *server)
{
    if (server->node == NULL || !nacre_node_ready(server->node)) {
        return false;
    }
    nacre_cluster *cluster = nacre_node_cluster(server->node);
    nacre_cluster_state state = nacre_cluster_inspect(cluster);
    /* Without a version, the log lacks the membership that every true one starts with. */
    return state.leader == state.self && state.member_count == 1 && nacre_cluster_version(cluster) > 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static stage self;
    self = (stage){.text = script_open(data, size), .sequence = 1};
    site_open(&self.server);
    self.server.wait_left_ms = WAIT_MS_MAX;
    self.disk = sim_disk_interface(self.server.disk);
    nacre_batch_begin(&self.batch);
    for (nacre_str verb, line; script_next(&self.text, &verb, &line);) {
        run(&self, verb, line);
    }
    /* Records that no member would write may contradict each other. Any state that entries make must last. */
    if (!self.wrote_records && serves_alone(&self.server)) {
        site_check_restart(&self.server, (site_ending)(size % 3));
    } else if (self.server.node != NULL) {
        site_survey(&self.server);
    }
    close_segment(&self);
    site_close(&self.server);
    nacre_buf_free(&self.batch);
    free(self.items.items);
    script_close(&self.text);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t size_max, unsigned seed)
{
    return mutate_script(data, size, size_max, seed, false);
}
