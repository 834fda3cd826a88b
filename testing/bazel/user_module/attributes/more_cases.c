#include <zephyr/ztest.h>

#include "attributes/include/library.h"

ZTEST(attributes, test_filegroup_sees_the_libraries)
{
	zassert_equal(library_private_value(), 3);
}
