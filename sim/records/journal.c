#include "records/journal.h"

#include <inttypes.h>

enum {
    ALWAYS_KEPT = 10
};

/* The last publish that was committed before a moment, or NULL. */
static const sim_tag *last_before(const sim_journal *journal, const sim_ledger *ledger, uint64_t moment)
{
    const sim_tag *last = NULL;
    uint64_t last_moment = 0;
    for (size_t i = 0; i < journal->count; i++) {
        uint64_t committed = sim_ledger_moment(ledger, journal->items[i].number);
        if (committed < moment && committed > last_moment) {
            last = &journal->items[i];
            last_moment = committed;
        }
    }
    return last;
}

/* When the publish of this author was committed, or 0. */
static uint64_t moment_of(const sim_journal *journal, const sim_ledger *ledger, nacre_str author)
{
    for (size_t i = journal->count; i-- > 0;) {
        if (nacre_str_is(author, journal->items[i].text)) {
            return sim_ledger_moment(ledger, journal->items[i].number);
        }
    }
    return 0;
}

void sim_journal_check(const sim_journal *journal, const sim_promise *promise, uint64_t began,
                       const nacre_config_reply *page)
{
    sim_world *world = promise->member->world;
    const sim_ledger *ledger = &world->ledger;
    sim_watch_observe(promise->member);
    uint64_t newest = page->count > 0 ? moment_of(journal, ledger, page->changes[0].author) : 0;
    const sim_tag *due = last_before(journal, ledger, NACRE_MAX(began, newest + 1));
    for (size_t i = 0; i < page->count || (i < ALWAYS_KEPT && due != NULL); i++) {
        nacre_str author = i < page->count ? page->changes[i].author : NACRE_STR("nobody");
        if (due == NULL || !nacre_str_is(author, due->text)) {
            sim_breach(world->verdict, "history", promise->about,
                       "n%u has a change by %.*s in place %zu of the journal's history, where the log has one by %s",
                       promise->member->number, NACRE_SHOW(author), i + 1, due != NULL ? due->text : "nobody");
            return;
        }
        due = last_before(journal, ledger, sim_ledger_moment(ledger, due->number));
    }
}
