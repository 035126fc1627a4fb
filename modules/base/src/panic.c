#undef NDEBUG
#include <assert.h>

#include <nacre/check.h>

#ifndef NACRE_SIM
void nacre_panic(const char *condition, const char *file, int line)
{
    __assert_fail(condition, file, (unsigned)line, NULL);
}
#endif
