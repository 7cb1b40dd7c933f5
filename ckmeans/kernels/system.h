/* All that the kernels need from the operating system, beyond what Python offers. */
#ifndef CKMEANS_SYSTEM_H
#define CKMEANS_SYSTEM_H

#ifdef _WIN32
/* Leave out most of the header's names, such as the macros `small` and `max`. */
#define WIN32_LEAN_AND_MEAN
#define NOGDI
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <windows.h>

static inline double monotonic_seconds(void)
{
    LARGE_INTEGER ticks, ticks_a_second;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&ticks_a_second);
    return (double)ticks.QuadPart / (double)ticks_a_second.QuadPart;
}

static inline void yield_core(void) { SwitchToThread(); }
#else
#include <sched.h>
#include <time.h>

static inline double monotonic_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

static inline void yield_core(void) { sched_yield(); }
#endif

#endif
