/* Hangs on purpose, to show how a timeout is reported. */

#include <zephyr/ztest.h>

struct sensor {
	bool powered;
	volatile bool data_ready;
	int millicelsius;
};

/* The bug: nothing limits the wait, and a sensor without power never becomes ready. */
static int sensor_read(struct sensor *sensor)
{
	sensor->data_ready = sensor->powered;

	TC_PRINT("waiting for data ready\n");
	while (!sensor->data_ready) {
		k_msleep(10);
	}
	return sensor->millicelsius;
}

ZTEST_SUITE(sensor, NULL, NULL, NULL, NULL, NULL);

ZTEST(sensor, test_read_at_room_temperature)
{
	struct sensor sensor = {.powered = true, .millicelsius = 21500};

	zassert_equal(sensor_read(&sensor), 21500);
}

ZTEST(sensor, test_read_without_power)
{
	struct sensor sensor = {.powered = false};

	zassert_equal(sensor_read(&sensor), -ETIMEDOUT);
}

ZTEST(sensor, test_subzero_reading)
{
	struct sensor sensor = {.powered = true, .millicelsius = -4000};

	zassert_equal(sensor_read(&sensor), -4000);
}
