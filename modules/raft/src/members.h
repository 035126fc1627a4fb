/* Memberships as values. */
#ifndef NACRE_RAFT_MEMBERS_H
#define NACRE_RAFT_MEMBERS_H

#include <nacre/raft.h>

bool nacre_raft_members_valid(const nacre_raft_members *members);
bool nacre_raft_members_votes(const nacre_raft_members *members, uint64_t id);
size_t nacre_raft_members_voters(const nacre_raft_members *members);

/* Whether an entry may enter the log. NACRE_UNSUPPORTED if a newer build wrote it; else NACRE_INVALID or NACRE_OK. */
NACRE_MUST_CHECK nacre_status nacre_raft_check_entry(uint32_t type, nacre_str payload);

#endif
