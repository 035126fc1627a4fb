#include <stdlib.h>

#include <zip.h>

#include <nacre/archive.h>
#include <nacre/buf.h>
#include <nacre/random.h>

#include "testing.h"

#define DESCRIBES_A "metadata:\n- dataId: a\n  group: G\n  type: yaml\n"

/* `entries` is a name, its content, and so on, up to NULL. */
static nacre_buf zipped(const char *const *entries)
{
    zip_source_t *target = zip_source_buffer_create(NULL, 0, 0, NULL);
    zip_t *zip = zip_open_from_source(target, ZIP_TRUNCATE, NULL);
    zip_source_keep(target);
    for (; *entries != NULL; entries += 2) {
        assert_true(zip_file_add(zip, entries[0], zip_source_buffer(zip, entries[1], strlen(entries[1]), 0), 0) >= 0);
    }
    assert_int_equal(zip_close(zip), 0);
    nacre_buf out = {0};
    zip_source_open(target);
    out.size = (size_t)zip_source_read(target, nacre_buf_reserve(&out, 65536), 65536);
    zip_source_close(target);
    zip_source_free(target);
    return out;
}

/* Expects "G/a:yaml:app=x" for each config and "!name" for each stray; or, of a failure, a part of its message. */
static void expect_from(nacre_buf zip, nacre_status status, const char *expected)
{
    nacre_archive archive;
    nacre_error error = {0};
    assert_status(nacre_archive_read(nacre_buf_str(&zip), &archive, &error), status);
    nacre_buf seen = {0};
    for (size_t i = 0; i < archive.item_count; i++) {
        const nacre_archive_item *item = &archive.items[i];
        nacre_buf_printf(&seen, "%.*s/%.*s:%.*s:%.*s=%.*s ", NACRE_SHOW(item->group), NACRE_SHOW(item->data_id),
                         NACRE_SHOW(item->type), NACRE_SHOW(item->app_name), NACRE_SHOW(item->content));
    }
    for (size_t i = 0; i < archive.stray_count; i++) {
        nacre_buf_printf(&seen, "!%.*s ", NACRE_SHOW(archive.strays[i].name));
    }
    assert_str(nacre_str_trim(nacre_buf_str(&seen)), status == NACRE_OK ? expected : "");
    if (status != NACRE_OK) {
        assert_contains(nacre_str_of(error.message), expected);
    }
    nacre_buf_free(&seen);
    nacre_archive_free(&archive);
    nacre_buf_free(&zip);
}

#define expect(status, expected, ...) expect_from(zipped((const char *const[]){__VA_ARGS__, NULL}), status, expected)

static const nacre_archive_item sample[] = {
    {NACRE_STR_INIT("G"), NACRE_STR_INIT("1.10"),
     NACRE_STR_INIT("\xef\xbb\xbf"
                    "a\r\n\0b\r"),
     NACRE_STR_INIT("yaml"), NACRE_STR_INIT("null"), NACRE_STR_INIT(" 茶: \"🐚\"\n- #\1"), NACRE_STR_INIT("red,big"),
     NACRE_STR_INIT("a2V5")},
    {.group = NACRE_STR_INIT("H"),
     .data_id = NACRE_STR_INIT("b.c.json"),
     .content = NACRE_STR_INIT("{}"),
     .type = NACRE_STR_INIT("text"),
     .app_name = NACRE_STR_INIT("x\nG.1~10.app=y")},
};

static nacre_buf written(size_t count, nacre_archive_layout layout)
{
    nacre_buf zip = {0};
    nacre_error error;
    assert_ok(nacre_archive_write(sample, count, layout, 1700000000000, &zip, &error));
    return zip;
}

TEST(what_is_written_is_read_back)
{
    for (nacre_archive_layout layout = NACRE_LAYOUT_V2; layout <= NACRE_LAYOUT_V3; layout++) {
        nacre_buf zip = written(NACRE_COUNT(sample), layout);
        nacre_archive archive;
        nacre_error error;
        assert_ok(nacre_archive_read(nacre_buf_str(&zip), &archive, &error));
        assert_int_equal(archive.item_count, 2);
        const nacre_archive_item *first = archive.items;
        assert_true(nacre_str_equal(first->content, sample[0].content));
        assert_true(nacre_str_equal(first->description, sample[0].description));
        assert_str(first->data_id, "1.10");
        assert_str(first->app_name, "null");
        assert_str(first->data_key, "a2V5");
        assert_str(first->labels, layout == NACRE_LAYOUT_V3 ? "red,big" : "");
        nacre_archive_free(&archive);
        nacre_buf_free(&zip);
    }
    expect_from(written(2, NACRE_LAYOUT_OLD), NACRE_OK,
                "G/1.10:text:null=\xef\xbb\xbf"
                "a\r\n H/b.c.json:json:x G.1~10.app=y={}");
    expect_from(written(0, NACRE_LAYOUT_OLD), NACRE_OK, "");
    expect_from(written(0, NACRE_LAYOUT_V2), NACRE_OK, "");
}

TEST(repacked_archives_give_the_same_configs)
{
    const char *expected = "G/a:yaml:=x";
    expect(NACRE_OK, expected, "G\\a", "x", ".METADATA.YML", DESCRIBES_A);
    expect(NACRE_OK, expected, "./G/a", "x", "./.metadata.yml", DESCRIBES_A);
    expect(NACRE_OK, expected, "\xb5\xbc/", "", "\xb5\xbc/G/a", "x", "\xb5\xbc/.metadata.yml", DESCRIBES_A,
           "__MACOSX/top/G/._a", "junk", ".DS_Store", "junk", "\xb5\xbc/G/Thumbs.db", "junk");
    const char *from_windows =
        "\xef\xbb\xbf# saved on Windows\r\n\r\nnote: [1, {2: 3}]\r\nmetadata:\r\n- dataId: a\r\n  more: {a: [b]}\r\n"
        "  appName: null\r\n  group: 'G'\r\n  type: >-\r\n    yaml\r\n";
    expect(NACRE_OK, expected, "G/a", "x", ".metadata.yml", from_windows);
    expect(NACRE_OK, "G/a.b.YML:yaml:shop=x", "top/G/a.b.YML", "x", "top/.meta.yml",
           "\xef\xbb\xbf\r\nG.a.b~YML.app=shop\r\n");
    expect(NACRE_OK, "G/a:text:shop=x G/b:text:cart=y", "G/a", "x", "G/b", "y", ".meta.yml",
           "G.a.app=shop\rG.b.app=cart\r");
    expect(NACRE_OK, "G/a:text:=x", "top/G/a", "x");
    expect(NACRE_OK, "G/a:text:shop=x", "top/top/G/a", "x", "top/top/G/desktop.ini", "[.ShellClassInfo]",
           "top/top/.meta.yml", "G.a.app=shop");
}

TEST(the_only_group_is_not_taken_for_a_wrapper)
{
    expect(NACRE_OK, "G/a:text:=x !G/deep/b", "G/a", "x", "G/deep/b", "y");
}

TEST(a_listed_config_is_never_taken_for_clutter)
{
    expect(NACRE_OK, "G/desktop.ini:text:=x", ".metadata.yml",
           "metadata: [{dataId: desktop.ini, group: G, type: text}]", "G/desktop.ini", "x", "G/Thumbs.db", "y");
}

TEST(strays_are_named)
{
    const char *metadata = DESCRIBES_A "- {dataId: c, group: G, type: text}\n";
    expect(NACRE_OK, "G/a:yaml:=x !README !G/a !G/b !G/c", "G/a", "x", "README", "y", "G\\a", "again", "G/b", "z",
           ".metadata.yml", metadata);
}

TEST(bad_metadata_names_its_line)
{
    expect(NACRE_ILLEGAL, "line 5: this config lacks its type", ".metadata.yml", DESCRIBES_A "- {dataId: b, group: G}");
    expect(NACRE_ILLEGAL, "line 5: expected a mapping", ".metadata.yml", DESCRIBES_A "- b\n");
    expect(NACRE_ILLEGAL, "line 6: expected text", ".metadata.yml", DESCRIBES_A "  appName: &a x\n  desc: *a\n");
    expect(NACRE_ILLEGAL, "line 5: ", ".metadata.yml", DESCRIBES_A "\t- tab");
    expect(NACRE_ILLEGAL, "line 5: invalid leading UTF-8 octet; save", ".metadata.yml", DESCRIBES_A "  desc: \xb2\xe8");
    expect(NACRE_ILLEGAL, "is UTF-16", "G/a", "x", ".meta.yml", "\xff\xfeG");
    expect(NACRE_ILLEGAL, "the key 'metadata'", ".metadata.yml", "");
    expect(NACRE_ILLEGAL, "the key 'metadata'", ".metadata.yml", "metadata: 3");
    expect(NACRE_ILLEGAL, "line 2 is not", "G/a", "x", ".meta.yml", "G.a.app=shop\nnonsense\n");
    expect(NACRE_TOO_LARGE, "deeper than 16", ".metadata.yml", "a: [[[[[[[[[[[[[[[[[[[[]]]]]]]]]]]]]]]]]]]]");
}

static nacre_buf with_stated_size(uint32_t size)
{
    enum {
        SIZE_IN_DIRECTORY_ENTRY = 24
    };
    nacre_buf zip = zipped((const char *const[]){"G/a", "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx", NULL});
    nacre_str before;
    nacre_str after;
    assert_true(nacre_str_cut(nacre_buf_str(&zip), NACRE_STR("PK\1\2"), &before, &after));
    for (size_t i = 0; i < 4; i++) {
        zip.data[before.size + SIZE_IN_DIRECTORY_ENTRY + i] = (char)(size >> (8 * i));
    }
    return zip;
}

TEST(a_stated_size_is_bounded_and_then_held_to)
{
    expect_from(with_stated_size(NACRE_ARCHIVE_UNPACKED_BYTES_MAX + 1), NACRE_TOO_LARGE, "268435456 bytes");
    expect_from(with_stated_size(10), NACRE_CORRUPT, "cannot read G/a");
    expect_from(with_stated_size(50), NACRE_CORRUPT, "cannot read G/a");
}

TEST(a_damaged_archive_never_gives_other_content)
{
    nacre_buf zip = written(NACRE_COUNT(sample), NACRE_LAYOUT_V3);
    nacre_random random = nacre_random_seeded(1);
    for (size_t at = 0; at < zip.size; at++) {
        nacre_archive archive;
        nacre_error error;
        assert_true(nacre_archive_read(nacre_str_at(zip.data, at), &archive, &error) != NACRE_OK || at == 0);
        assert_int_equal(archive.item_count, 0);
        nacre_archive_free(&archive);

        char original = zip.data[at];
        zip.data[at] = (char)(original ^ (1 << nacre_random_below(&random, 8)));
        nacre_status status = nacre_archive_read(nacre_buf_str(&zip), &archive, &error);
        for (size_t i = 0; status == NACRE_OK && i < archive.item_count; i++) {
            nacre_str content = archive.items[i].content;
            assert_true(nacre_str_equal(content, sample[0].content) || nacre_str_equal(content, sample[1].content) ||
                        nacre_str_starts_with(content, NACRE_STR("metadata:")));
        }
        nacre_archive_free(&archive);
        zip.data[at] = original;
    }
    nacre_buf_free(&zip);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_written_is_read_back),
        cmocka_unit_test(repacked_archives_give_the_same_configs),
        cmocka_unit_test(the_only_group_is_not_taken_for_a_wrapper),
        cmocka_unit_test(a_listed_config_is_never_taken_for_clutter),
        cmocka_unit_test(strays_are_named),
        cmocka_unit_test(bad_metadata_names_its_line),
        cmocka_unit_test(a_stated_size_is_bounded_and_then_held_to),
        cmocka_unit_test(a_damaged_archive_never_gives_other_content),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
