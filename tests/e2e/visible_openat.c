/* Linked into the server under ThreadSanitizer, which sees neither openat() nor libuv's way of closing a socket. It
 * would take a file for the socket that last had its number, and report a race. It does see open(). */
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved */
int openat(int directory, const char *name, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = (flags & O_CREAT) != 0 ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d/%s", directory, name);
    return open(directory == AT_FDCWD || name[0] == '/' ? name : path, flags, mode);
}
