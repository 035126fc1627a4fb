#include <nacre/health.h>

/* Over thirty years: as good as for ever, and far from overflowing a deadline. */
#define TERM_MS_MAX (UINT64_C(1) << 40)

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

nacre_probe_pace nacre_probe_default_pace(nacre_checker_type type)
{
    return type == NACRE_CHECKER_HTTP ? (nacre_probe_pace){500, 5000, 850, 3} : (nacre_probe_pace){1000, 5000, 750, 3};
}

static uint64_t next_delay_ms(uint64_t delay_ms, nacre_probe_pace pace, uint64_t duration_ms)
{
    uint64_t blended_ms = (pace.kept_permille * delay_ms + (1000 - pace.kept_permille) * duration_ms) / 1000;
    return NACRE_MAX(pace.delay_ms_min, NACRE_MIN(blended_ms, pace.delay_ms_max));
}

bool nacre_probe_schedule_note(nacre_probe_schedule *schedule, nacre_probe_pace pace, nacre_finding finding,
                               uint64_t duration_ms, bool healthy)
{
    bool up = finding == NACRE_FOUND_UP;
    schedule->delay_ms = next_delay_ms(schedule->delay_ms, pace, up ? duration_ms : pace.delay_ms_max);
    schedule->successes = up ? NACRE_MIN(schedule->successes + 1, pace.findings_to_flip) : 0;
    schedule->failures = up ? 0 : NACRE_MIN(schedule->failures + 1, pace.findings_to_flip);
    if (finding == NACRE_FOUND_DOWN || schedule->failures == pace.findings_to_flip) {
        return false;
    }
    return healthy || schedule->successes == pace.findings_to_flip;
}
