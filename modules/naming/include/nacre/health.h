/* When an instance counts as unhealthy: by missed beats if it has a lease, by probes if it is persistent. */
#ifndef NACRE_HEALTH_H
#define NACRE_HEALTH_H

#include <nacre/random.h>
#include <nacre/service.h>

/* Counted from the last beat. */
typedef struct nacre_lease_terms {
    uint64_t beat_interval_ms;
    uint64_t unhealthy_after_ms;
    uint64_t remove_after_ms;
} nacre_lease_terms;

/* Nacos's 5, 15 and 30 s. */
nacre_lease_terms nacre_lease_default_terms(void);

/* `terms`, but for those that `metadata` sets to a number. */
nacre_lease_terms nacre_lease_terms_from(nacre_lease_terms terms, nacre_str metadata);

#define NACRE_PROBE_TIMEOUT_MS 500

typedef enum nacre_finding {
    NACRE_FOUND_UP,
    NACRE_FOUND_DOWN,    /* a refusal, which settles it */
    NACRE_FOUND_UNCLEAR, /* a timeout or the like, which counts towards `findings_to_flip` */
} nacre_finding;

/* What an HTTP checker makes of a reply. */
nacre_finding nacre_finding_of_status(const nacre_checker *checker, unsigned status);

/* Probes come sooner the quicker an instance answers. */
typedef struct nacre_probe_schedule {
    uint64_t delay_ms; /* until the next probe */
    unsigned successes;
    unsigned failures;
} nacre_probe_schedule;

typedef struct nacre_probe_pace {
    uint64_t delay_ms_min;
    uint64_t delay_ms_max;
    uint64_t kept_permille; /* of the last delay; the rest of the next is the time that the probe took */
    unsigned findings_to_flip;
} nacre_probe_pace;

/* Nacos's. */
nacre_probe_pace nacre_probe_default_pace(nacre_checker_type type);

nacre_probe_schedule nacre_probe_schedule_new(nacre_random *random);

/* Notes a probe that took `duration_ms`, and returns the health that an instance which was `healthy` should have. */
bool nacre_probe_schedule_note(nacre_probe_schedule *schedule, nacre_probe_pace pace, nacre_finding finding,
                               uint64_t duration_ms, bool healthy);

#endif
