#include "library.h"

int library_private_value(void)
{
	return PRIVATE;
}
