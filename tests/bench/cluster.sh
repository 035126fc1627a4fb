#!/bin/bash
# Measures a cluster of three: the loss of its leader, pushes across members, a rolling restart and healing.
# The scenarios are in tests/chaos/scenario, whose namespaces a partition needs. It fails if a target is missed.
cd "$(dirname "$0")/../.." || exit
# Under build/, since /tmp may be in memory, where a sync is free.
TMPDIR=$PWD/build exec tests/scripts/chaos bench-kill bench-term rolling bench-push bench-heal
