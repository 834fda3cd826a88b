#pragma once

#ifdef __cplusplus
#define Z_BEGIN_C_LINKAGE            extern "C" {
#define Z_END_C_LINKAGE              }
#define BUILD_ASSERT(condition, ...) static_assert(condition, "" __VA_ARGS__)
#else
#define Z_BEGIN_C_LINKAGE
#define Z_END_C_LINKAGE
#define BUILD_ASSERT(condition, ...) _Static_assert(condition, "" __VA_ARGS__)
#endif

/* newlib defines some of the attributes below; it has to go first. */
#include <sys/types.h>

#ifndef __aligned
#define __aligned(bytes) __attribute__((__aligned__(bytes)))
#endif
#ifndef __packed
#define __packed __attribute__((__packed__))
#endif
#ifndef __used
#define __used __attribute__((__used__))
#endif
#ifndef __noinline
#define __noinline __attribute__((__noinline__))
#endif

#define __weak         __attribute__((__weak__))
#define __maybe_unused __attribute__((__unused__))
#define __fallthrough  __attribute__((__fallthrough__))
#define __printf_like(format_index, first_argument) \
	__attribute__((__format__(printf, format_index, first_argument)))

#define ALWAYS_INLINE        inline __attribute__((__always_inline__))
#define FUNC_NORETURN        __attribute__((__noreturn__))
#define CODE_UNREACHABLE     __builtin_unreachable()
#define ARG_UNUSED(argument) (void)(argument)

#define likely(condition)   __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define Z_STRINGIFY(text) #text
#define STRINGIFY(text)   Z_STRINGIFY(text)
