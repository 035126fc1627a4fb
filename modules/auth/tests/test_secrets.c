#include <nacre/auth/password.h>
#include <nacre/auth/token.h>

#include "testing.h"

#define KEY NACRE_STR("kkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkk")
#define CLAIMS "eyJzdWIiOiJhbm4iLCJleHAiOjE4MDAwMDAwMDB9" /* {"sub":"ann","exp":1800000000} */

TEST(the_hash_that_old_nacos_gave_its_administrator_verifies)
{
    nacre_str hash = NACRE_STR("$2a$10$EuWPZHzz32dJN7jexM34MOeYirDdFAZm2kuWj7VEOJhhZkDrxfvUu");
    assert_true(nacre_password_verify(NACRE_STR("nacos"), hash));
    assert_false(nacre_password_verify(NACRE_STR("Nacos"), hash));
}

TEST(every_byte_of_a_password_counts)
{
    const uint8_t salt[NACRE_PASSWORD_SALT_BYTES] = {1};
    char longest[NACRE_PASSWORD_BYTES_MAX + 1];
    memset(longest, '\xe4', sizeof longest);
    nacre_str password = nacre_str_at(longest, NACRE_PASSWORD_BYTES_MAX);
    nacre_password_hash made = nacre_password_make(password, NACRE_PASSWORD_COST_MIN, salt);
    assert_true(nacre_password_verify(password, nacre_str_of(made.text)));
    assert_false(nacre_password_verify(nacre_str_at(longest, password.size - 1), nacre_str_of(made.text)));
    assert_false(nacre_password_verify(nacre_str_at(longest, password.size + 1), nacre_str_of(made.text)));
    made = nacre_password_make(NACRE_STR("a"), NACRE_PASSWORD_COST_MIN, salt);
    assert_false(nacre_password_verify(NACRE_STR("a\0a"), nacre_str_of(made.text)));
}

TEST(a_hash_that_is_not_bcrypt_or_would_take_hours_is_refused)
{
    static const char *const hashes[] = {
        "",
        "plain",
        "$2a$31$EuWPZHzz32dJN7jexM34MOeYirDdFAZm2kuWj7VEOJhhZkDrxfvUu",
        "$2a$03$EuWPZHzz32dJN7jexM34MOeYirDdFAZm2kuWj7VEOJhhZkDrxfvUu",
        "$2x$10$EuWPZHzz32dJN7jexM34MOeYirDdFAZm2kuWj7VEOJhhZkDrxfvUu",
        "$2a$10$EuWPZHzz32dJN7jexM34MOeYirDdFAZm2kuWj7VEOJhhZkDrxfvU+",
    };
    for (size_t i = 0; i < NACRE_COUNT(hashes); i++) {
        nacre_error error;
        assert_status(nacre_password_check_hash(nacre_str_of(hashes[i]), &error), NACRE_INVALID);
        assert_false(nacre_password_verify(NACRE_STR("nacos"), nacre_str_of(hashes[i])));
    }
}

/* Signed with Python's hmac. */
TEST(tokens_of_each_of_nacoss_algorithms_verify)
{
    static const char *const tokens[] = {
        "eyJhbGciOiJIUzI1NiJ9." CLAIMS ".Lqt3UUq9kYXmXkuSX32byU04ccHBscWc7YY_DN_2D30",
        "eyJhbGciOiJIUzM4NCJ9." CLAIMS ".Oxl3LFkGG8HR23qBSvC8OdsrfewDC8NLtNXBahlfjP1huyqNJr1KW504llg6ztHD",
        ("eyJhbGciOiJIUzUxMiJ9." CLAIMS
         ".mW7d2iRcxsMeh4keNsYRP868MHFuEHLFPiHTMG2PcAON9XR8-Pm5OJN99A7jPy589MhoOhdG7ub_yGSh0hA2Mw"),
    };
    nacre_arena arena = {0};
    nacre_token_claims claims;
    for (size_t i = 0; i < NACRE_COUNT(tokens); i++) {
        assert_true(nacre_token_verify(&arena, KEY, nacre_str_of(tokens[i]), &claims));
        assert_str(claims.user, "ann");
        assert_true(claims.expires_s == 1800000000 && claims.user_id == 0);
    }
    nacre_str endless =
        NACRE_STR("eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhbm4ifQ.WFSJaiuqbfw8fSvS7X13nP_PfJZ2zv6eKG5r0_3r-uw");
    assert_false(nacre_token_verify(&arena, KEY, endless, &claims));
    assert_false(nacre_token_verify(&arena, KEY, NACRE_STR("eyJhbGciOiJub25lIn0." CLAIMS "."), &claims));
    nacre_arena_free(&arena);
}

TEST(no_changed_or_shortened_token_verifies)
{
    nacre_arena arena = {0};
    nacre_token_claims claims = {NACRE_STR("\"\xe7\x94\xa8\xe6\x88\xb7\\"), 7, 99};
    nacre_str token = nacre_token_sign(&arena, KEY, &claims);
    nacre_token_claims read;
    assert_true(nacre_token_verify(&arena, KEY, token, &read));
    assert_true(nacre_str_equal(read.user, claims.user) && read.user_id == 7 && read.expires_s == 99);
    assert_false(nacre_token_verify(&arena, NACRE_STR("another"), token, &read));
    for (size_t at = 0; at < token.size; at++) {
        assert_false(nacre_token_verify(&arena, KEY, nacre_str_slice(token, 0, at), &read));
        ((char *)token.data)[at] ^= 1;
        assert_false(nacre_token_verify(&arena, KEY, token, &read));
        ((char *)token.data)[at] ^= 1;
    }
    assert_false(nacre_token_verify(&arena, NACRE_STR(""), nacre_token_sign(&arena, NACRE_STR(""), &claims), &read));
    nacre_arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_hash_that_old_nacos_gave_its_administrator_verifies),
        cmocka_unit_test(every_byte_of_a_password_counts),
        cmocka_unit_test(a_hash_that_is_not_bcrypt_or_would_take_hours_is_refused),
        cmocka_unit_test(tokens_of_each_of_nacoss_algorithms_verify),
        cmocka_unit_test(no_changed_or_shortened_token_verifies),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
