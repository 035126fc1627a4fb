#include <nacre/limits/ranges.h>

#include <arpa/inet.h>

enum {
    IP_BITS = 128,
    MAPPED_BYTES = 12, /* before an IPv4 address */
};

static const nacre_ip mapped_prefix = {{[10] = 0xff, [11] = 0xff}};

static bool is_v6_text(nacre_str text)
{
    return text.size > 0 && memchr(text.data, ':', text.size) != NULL;
}

bool nacre_ip_parse(nacre_str text, nacre_ip *ip)
{
    bool v6 = is_v6_text(text);
    if (v6 && nacre_str_starts_with(text, NACRE_STR("[")) && nacre_str_ends_with(text, NACRE_STR("]"))) {
        text = nacre_str_slice(text, 1, text.size - 1);
    }
    if (v6) {
        nacre_str_cut(text, NACRE_STR("%"), &text, &(nacre_str){0});
    }
    nacre_ip_text copy = {{0}};
    if (text.size == 0 || text.size >= sizeof copy.text || memchr(text.data, '\0', text.size) != NULL) {
        return false;
    }
    memcpy(copy.text, text.data, text.size);
    *ip = mapped_prefix;
    return inet_pton(v6 ? AF_INET6 : AF_INET, copy.text, v6 ? ip->bytes : ip->bytes + MAPPED_BYTES) == 1;
}

nacre_ip_text nacre_ip_print(nacre_ip ip)
{
    nacre_ip_text printed = {{0}};
    bool v4 = memcmp(ip.bytes, mapped_prefix.bytes, MAPPED_BYTES) == 0;
    inet_ntop(v4 ? AF_INET : AF_INET6, v4 ? ip.bytes + MAPPED_BYTES : ip.bytes, printed.text, sizeof printed.text);
    return printed;
}

static nacre_ip first_of(nacre_ip ip, unsigned bits)
{
    for (unsigned i = bits / 8; i < sizeof ip.bytes; i++) {
        ip.bytes[i] &= (uint8_t)(i == bits / 8 ? 0xff00 >> bits % 8 : 0);
    }
    return ip;
}

bool nacre_range_parse(nacre_str text, nacre_range *range)
{
    *range = (nacre_range){0};
    if (nacre_str_is(text, "*")) {
        return true;
    }
    nacre_str address;
    nacre_str length;
    bool has_length = nacre_str_cut(text, NACRE_STR("/"), &address, &length);
    unsigned implied = is_v6_text(address) ? 0 : 8 * MAPPED_BYTES;
    uint64_t bits = IP_BITS - implied;
    if (!nacre_ip_parse(address, &range->first) || (has_length && !nacre_str_to_u64(length, &bits)) ||
        bits > IP_BITS - implied) {
        return false;
    }
    range->bits = implied + (unsigned)bits;
    range->first = first_of(range->first, range->bits);
    return true;
}

bool nacre_range_has(const nacre_range *range, nacre_ip ip)
{
    ip = first_of(ip, range->bits);
    return memcmp(ip.bytes, range->first.bytes, sizeof ip.bytes) == 0;
}

nacre_status nacre_ranges_check(nacre_str list, nacre_error *error)
{
    if (nacre_str_equal_fold(nacre_str_trim(list), NACRE_STR("none"))) {
        return NACRE_OK;
    }
    for (nacre_str entry; nacre_str_next(&list, ',', &entry);) {
        nacre_range range;
        entry = nacre_str_trim(entry);
        if (entry.size > 0 && !nacre_range_parse(entry, &range)) {
            return nacre_fail(
                error, NACRE_INVALID,
                "\"%.*s\" is not an IP address, a range such as 10.0.0.0/8, or *; put commas between them",
                NACRE_SHOW(entry));
        }
    }
    return NACRE_OK;
}

bool nacre_ranges_have(nacre_str list, nacre_str address)
{
    nacre_ip ip;
    if (list.size == 0 || !nacre_ip_parse(address, &ip)) {
        return false;
    }
    for (nacre_str entry; nacre_str_next(&list, ',', &entry);) {
        nacre_range range;
        if (nacre_range_parse(nacre_str_trim(entry), &range) && nacre_range_has(&range, ip)) {
            return true;
        }
    }
    return false;
}
