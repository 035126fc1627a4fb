/* The Gregorian calendar in UTC, without the C library's locale and time zones. */
#ifndef NACRE_DATE_H
#define NACRE_DATE_H

#include <nacre/check.h>

typedef struct nacre_date {
    unsigned year;
    unsigned month;   /* from 1 */
    unsigned day;     /* from 1 */
    unsigned weekday; /* 0 is Sunday */
    unsigned hour;
    unsigned minute;
    unsigned second;
    unsigned millisecond;
} nacre_date;

nacre_date nacre_date_of(uint64_t wall_ms);

#endif
