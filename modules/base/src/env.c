#include <nacre/env.h>

#include <stdarg.h>
#include <stdio.h>

#include <nacre/buf.h>

enum {
    LOG_LINE_BYTES_MAX = 2048
};

void nacre_log(const nacre_env *env, nacre_level level, const char *format, ...)
{
    if (level < env->log_level) {
        return;
    }
    char line[LOG_LINE_BYTES_MAX];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    env->log(env->context, level, nacre_str_of(line));
}

void nacre_log_set_level(const nacre_env *env, nacre_level level)
{
    if (env->set_log_level != NULL) {
        env->set_log_level(env->context, level);
    }
}

uint64_t nacre_entropy_u64(const nacre_env *env)
{
    uint8_t bytes[8];
    env->entropy(env->context, bytes, sizeof bytes);
    return nacre_get_be(bytes, sizeof bytes);
}

nacre_system_load nacre_load_of(const nacre_env *env)
{
    return env->system_load != NULL ? env->system_load(env->context) : (nacre_system_load){0};
}
