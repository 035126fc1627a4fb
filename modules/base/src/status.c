#include <nacre/status.h>

#include <stdarg.h>
#include <stdio.h>

const char *nacre_status_name(nacre_status status)
{
    static const char *const names[] = {
        [NACRE_OK] = "ok",
        [NACRE_INVALID] = "invalid",
        [NACRE_MISSING] = "parameter missing",
        [NACRE_ILLEGAL] = "illegal",
        [NACRE_NOT_FOUND] = "not found",
        [NACRE_EXISTS] = "already exists",
        [NACRE_NOT_EMPTY] = "not empty",
        [NACRE_CONFLICT] = "conflict",
        [NACRE_TOO_LARGE] = "too large",
        [NACRE_TOO_MANY] = "too many",
        [NACRE_DENIED] = "denied",
        [NACRE_BUSY] = "busy",
        [NACRE_NOT_LEADER] = "not the leader",
        [NACRE_UNAVAILABLE] = "unavailable",
        [NACRE_UNKNOWN] = "outcome unknown",
        [NACRE_NO_SPACE] = "disk full",
        [NACRE_IO] = "input/output error",
        [NACRE_CORRUPT] = "damaged",
        [NACRE_LOCKED] = "in use",
        [NACRE_UNSUPPORTED] = "unsupported",
        [NACRE_THROTTLED] = "throttled",
    };
    NACRE_ASSERT((size_t)status < NACRE_COUNT(names));
    return names[status];
}

nacre_status nacre_fail(nacre_error *error, nacre_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->status = status;
    return status;
}

const char *nacre_version(void)
{
    return NACRE_VERSION;
}
