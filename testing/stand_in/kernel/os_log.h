/* The kernel's log module. It is in a header because all sources are compiled as one unit. */

#pragma once

#include <zephyr/logging/log.h>

LOG_MODULE_REGISTER(os);
