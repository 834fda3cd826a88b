/* Decisions that the preprocessor makes. */

#pragma once

#define Z_FIRST(first, ...)              first
#define Z_SECOND(first, second, ...)     second
#define Z_SECOND_EXPANDED(...)           Z_SECOND(__VA_ARGS__)
#define Z_UNWRAP(...)                    __VA_ARGS__
#define Z_UNWRAP_EXPANDED(parenthesised) Z_UNWRAP parenthesised

/* Only a flag of 1 pastes into this macro, whose comma shifts the arguments along by one. */
#define Z_SHIFT_IF_1                      ~,
#define Z_CHOOSE(flag, if_one, otherwise) Z_SECOND_EXPANDED(Z_SHIFT_IF_##flag if_one, otherwise, ~)

/* Both alternatives are given in parentheses, which are removed. */
#define COND_CODE_1(flag, if_one, otherwise) Z_UNWRAP_EXPANDED(Z_CHOOSE(flag, if_one, otherwise))
#define IF_ENABLED(flag, code)               COND_CODE_1(flag, code, ())
#define IS_ENABLED(flag)                     COND_CODE_1(flag, (1), (0))

#define Z_FIRST_EXPANDED(...) Z_FIRST(__VA_ARGS__)
#define IS_EMPTY(...)         Z_FIRST_EXPANDED(__VA_OPT__(0, ) 1, ~)

/* The arguments after the first or, if there are none, the first. */
#define Z_ARGUMENTS_OR(fallback, ...) COND_CODE_1(IS_EMPTY(__VA_ARGS__), (fallback), (__VA_ARGS__))
