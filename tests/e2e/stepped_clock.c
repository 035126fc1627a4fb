/* Preloaded into a server, this moves its wall clock by as many seconds as the link $STEPPED_CLOCK spells. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved */
int clock_gettime(clockid_t clock, struct timespec *now)
{
    int result = (int)syscall(SYS_clock_gettime, clock, now);
    char seconds[24] = {0};
    const char *link = getenv("STEPPED_CLOCK");
    if (result == 0 && clock == CLOCK_REALTIME && link != NULL && readlink(link, seconds, sizeof seconds - 1) > 0) {
        now->tv_sec += strtol(seconds, NULL, 10);
    }
    return result;
}
