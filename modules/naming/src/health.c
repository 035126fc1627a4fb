#include <nacre/health.h>

/* Over thirty years: as good as for ever, and far from overflowing a deadline. */
#define TERM_MS_MAX (UINT64_C(1) << 40)
#define FINDINGS_TO_FLIP 3
#define PROBE_DELAY_MS_MAX 5000

nacre_lease_terms nacre_lease_default_terms(void)
{
    return (nacre_lease_terms){.beat_interval_ms = 5000, .unhealthy_after_ms = 15000, .remove_after_ms = 30000};
}

nacre_lease_terms nacre_lease_terms_from(nacre_lease_terms terms, nacre_str metadata)
{
    for (nacre_str key, value; nacre_metadata_next(&metadata, &key, &value);) {
        uint64_t *term = nacre_str_is(key, "preserved.heart.beat.interval")  ? &terms.beat_interval_ms
                         : nacre_str_is(key, "preserved.heart.beat.timeout") ? &terms.unhealthy_after_ms
                         : nacre_str_is(key, "preserved.ip.delete.timeout")  ? &terms.remove_after_ms
                                                                             : NULL;
        uint64_t number = 0;
        if (term != NULL && nacre_str_to_u64(value, &number)) {
            *term = NACRE_MIN(number, TERM_MS_MAX);
        }
    }
    return terms;
}

nacre_finding nacre_finding_of_status(const nacre_checker *checker, unsigned status)
{
    if (status == checker->expected_status) {
        return NACRE_FOUND_UP;
    }
    /* A server that redirects or is overloaded may be back in a moment. */
    return status == 302 || status == 503 ? NACRE_FOUND_UNCLEAR : NACRE_FOUND_DOWN;
}

nacre_probe_schedule nacre_probe_schedule_new(nacre_random *random)
{
    return (nacre_probe_schedule){.delay_ms = nacre_random_between(random, 2000, 7000)};
}

static uint64_t next_delay_ms(uint64_t delay_ms, nacre_checker_type type, uint64_t duration_ms)
{
    uint64_t kept_percent = type == NACRE_CHECKER_HTTP ? 85 : 75;
    uint64_t shortest_ms = type == NACRE_CHECKER_HTTP ? 500 : 1000;
    uint64_t blended_ms = (kept_percent * delay_ms + (100 - kept_percent) * duration_ms) / 100;
    return NACRE_MAX(shortest_ms, NACRE_MIN(blended_ms, PROBE_DELAY_MS_MAX));
}

bool nacre_probe_schedule_note(nacre_probe_schedule *schedule, nacre_checker_type type, nacre_finding finding,
                               uint64_t duration_ms, bool healthy)
{
    bool up = finding == NACRE_FOUND_UP;
    schedule->delay_ms = next_delay_ms(schedule->delay_ms, type, up ? duration_ms : PROBE_DELAY_MS_MAX);
    schedule->successes = up ? NACRE_MIN(schedule->successes + 1, FINDINGS_TO_FLIP) : 0;
    schedule->failures = up ? 0 : NACRE_MIN(schedule->failures + 1, FINDINGS_TO_FLIP);
    if (finding == NACRE_FOUND_DOWN || schedule->failures == FINDINGS_TO_FLIP) {
        return false;
    }
    return healthy || schedule->successes == FINDINGS_TO_FLIP;
}
