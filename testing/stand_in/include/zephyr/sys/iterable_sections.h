/* Arrays that the linker assembles from records defined anywhere in the image. */

#pragma once

#include <zephyr/toolchain.h>

/* Left to itself the compiler may align a record more strictly, leaving gaps in the array. */
#define STRUCT_SECTION_ITERABLE(type, name)                         \
	struct type name __used __aligned(__alignof__(struct type)) \
		__attribute__((section("._" #type ".static." #name)))

#define STRUCT_SECTION_FOREACH(type, record)                                                \
	for (const struct type *record = _##type##_list_start; record < _##type##_list_end; \
	     record++)
