#include <nettle/blowfish.h>

#include <nacre/auth/password.h>

_Static_assert(sizeof(nacre_password_hash) == BLOWFISH_BCRYPT_HASH_SIZE, "nettle fills it");
_Static_assert(NACRE_PASSWORD_SALT_BYTES == BLOWFISH_BCRYPT_BINSALT_SIZE, "nettle reads it");

nacre_status nacre_password_check(nacre_str password, nacre_error *error)
{
    if (password.size == 0 || password.size > NACRE_PASSWORD_BYTES_MAX || memchr(password.data, 0, password.size)) {
        return nacre_fail(error, NACRE_INVALID, "a password has 1 to %d bytes, none of them NUL",
                          NACRE_PASSWORD_BYTES_MAX);
    }
    return NACRE_OK;
}

static bool is_digest(nacre_str text)
{
    static const char alphabet[] = "./ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
    for (size_t i = 0; i < text.size; i++) {
        if (memchr(alphabet, text.data[i], sizeof alphabet - 1) == NULL) {
            return false;
        }
    }
    return true;
}

nacre_status nacre_password_check_hash(nacre_str hash, nacre_error *error)
{
    uint64_t cost = 0;
    if (hash.size != sizeof(nacre_password_hash) - 1 || !nacre_str_starts_with(hash, NACRE_STR("$2")) ||
        hash.data[2] == 0 || strchr("aby", hash.data[2]) == NULL || hash.data[3] != '$' || hash.data[6] != '$' ||
        !nacre_str_to_u64(nacre_str_slice(hash, 4, 6), &cost) || cost < NACRE_PASSWORD_COST_MIN ||
        cost > NACRE_PASSWORD_COST_MAX || !is_digest(nacre_str_slice(hash, 7, hash.size))) {
        return nacre_fail(error, NACRE_INVALID,
                          "a password's hash is bcrypt, such as $2a$10$..., with a cost of %d to %d",
                          NACRE_PASSWORD_COST_MIN, NACRE_PASSWORD_COST_MAX);
    }
    return NACRE_OK;
}

/* nettle takes a length, yet also reads the NUL that it expects after the password. */
typedef struct terminated {
    uint8_t bytes[NACRE_PASSWORD_BYTES_MAX + 1];
} terminated;

static terminated terminate(nacre_str password)
{
    NACRE_ASSERT(password.size <= NACRE_PASSWORD_BYTES_MAX);
    terminated copy = {0};
    memcpy(copy.bytes, password.data, password.size);
    return copy;
}

nacre_password_hash nacre_password_make(nacre_str password, unsigned cost,
                                        const uint8_t salt[NACRE_PASSWORD_SALT_BYTES])
{
    nacre_password_hash hash;
    int made = blowfish_bcrypt_hash((uint8_t *)hash.text, password.size, terminate(password).bytes, 2,
                                    (const uint8_t *)"2a", (int)cost, salt);
    NACRE_ASSERT(made == 1);
    return hash;
}

bool nacre_password_verify(nacre_str password, nacre_str hash)
{
    nacre_error error;
    return nacre_password_check(password, &error) == NACRE_OK && nacre_password_check_hash(hash, &error) == NACRE_OK &&
           blowfish_bcrypt_verify(password.size, terminate(password).bytes, hash.size, (const uint8_t *)hash.data) == 1;
}
