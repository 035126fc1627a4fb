#include <nacre/map.h>
#include <nacre/random.h>
#include <nacre/slots.h>

#include "testing.h"

typedef struct item {
    uint64_t key;
    uint64_t inserted_at; /* 0 while absent */
} item;

static void assert_in_insertion_order(const nacre_map *map, size_t count)
{
    uint64_t previous = 0;
    assert_int_equal(map->count, count);
    NACRE_MAP_EACH (const item, each, map) {
        assert_true(each->inserted_at > previous);
        previous = each->inserted_at;
        count--;
    }
    assert_int_equal(count, 0);
}

TEST(a_map_agrees_with_a_plain_array)
{
    for (uint64_t seed = 1; seed <= 30; seed++) {
        nacre_random random = nacre_random_seeded(seed);
        nacre_map map = {.seed = seed};
        item items[300] = {0};
        size_t count = 0;
        for (uint64_t step = 1; step <= 3000; step++) {
            uint64_t key = nacre_random_below(&random, seed * 10);
            item *chosen = &items[key];
            item *held = chosen->inserted_at != 0 ? chosen : NULL;
            chosen->key = key;
            assert_ptr_equal(nacre_map_get(&map, nacre_map_key(&key)), held);
            count -= held != NULL;
            if (nacre_random_chance(&random, 1, 2)) {
                assert_ptr_equal(nacre_map_put(&map, nacre_map_key(&chosen->key), chosen), held);
                chosen->inserted_at = held != NULL ? chosen->inserted_at : step;
                count++;
            } else {
                assert_ptr_equal(nacre_map_remove(&map, nacre_map_key(&key)), held);
                chosen->inserted_at = 0;
            }
            if (step % 50 == 0) {
                assert_in_insertion_order(&map, count);
            }
        }
        NACRE_MAP_EACH (item, each, &map) {
            assert_ptr_equal(nacre_map_remove(&map, nacre_map_key(&each->key)), each);
        }
        assert_int_equal(map.count, 0);
    }
}

TEST(a_handle_dies_with_its_value_although_the_slot_is_used_again)
{
    nacre_slots slots = {0};
    int values[3];
    uint64_t first = nacre_slots_add(&slots, &values[0]);
    uint64_t second = nacre_slots_add(&slots, &values[1]);
    assert_ptr_equal(nacre_slots_remove(&slots, first), &values[0]);
    uint64_t third = nacre_slots_add(&slots, &values[2]);
    assert_int_equal(slots.used, 2);
    assert_null(nacre_slots_remove(&slots, first));
    assert_null(nacre_slots_get(&slots, 0));
    assert_null(nacre_slots_get(&slots, 99));
    assert_ptr_equal(nacre_slots_get(&slots, third), &values[2]);
    nacre_slots_remove(&slots, third);
    size_t cursor = 0;
    assert_ptr_equal(nacre_slots_next(&slots, &cursor), nacre_slots_get(&slots, second));
    assert_null(nacre_slots_next(&slots, &cursor));
    nacre_slots_free(&slots);
}

TEST(random_draws_repeat_by_seed_and_cover_their_range)
{
    nacre_random one = nacre_random_seeded(7);
    nacre_random same = nacre_random_seeded(7);
    size_t counts[6] = {0};
    for (int draw = 0; draw < 6000; draw++) {
        uint64_t value = nacre_random_between(&one, 10, 15);
        assert_int_equal(value, nacre_random_between(&same, 10, 15));
        counts[value - 10]++;
    }
    for (size_t i = 0; i < NACRE_COUNT(counts); i++) {
        assert_in_range(counts[i], 850, 1150);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_map_agrees_with_a_plain_array),
        cmocka_unit_test(a_handle_dies_with_its_value_although_the_slot_is_used_again),
        cmocka_unit_test(random_draws_repeat_by_seed_and_cover_their_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
