#include "check/verdict.h"

#include <stdarg.h>
#include <stdio.h>

void sim_breach(sim_verdict *verdict, const char *rule, sim_subjects about, const char *format, ...)
{
    if (verdict->broken) {
        return;
    }
    verdict->broken = true;
    verdict->about = about;
    (void)snprintf(verdict->rule, sizeof verdict->rule, "%s", rule);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(verdict->explanation, sizeof verdict->explanation, format, arguments);
    va_end(arguments);
}
