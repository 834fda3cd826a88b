#include <zephyr/ztest.h>

#include "moving_average.hpp"

ZTEST_SUITE(moving_average, NULL, NULL, NULL, NULL, NULL);

ZTEST(moving_average, test_is_zero_without_samples)
{
	const MovingAverage<4> average;

	zassert_equal(average.value(), 0);
	zassert_false(average.is_full());
}

ZTEST(moving_average, test_averages_partial_window)
{
	MovingAverage<4> average;

	average.add(-10);
	average.add(-20);

	zassert_equal(average.value(), -15, "got %d", average.value());
	zassert_false(average.is_full());
}

ZTEST(moving_average, test_forgets_oldest_sample)
{
	MovingAverage<2> average;

	average.add(1000);
	average.add(10);
	average.add(20);

	zassert_equal(average.value(), 15, "got %d", average.value());
	zassert_true(average.is_full());
}

ZTEST(moving_average, test_survives_full_scale_input)
{
	MovingAverage<8> average;

	for (int i = 0; i < 20; i++) {
		average.add(INT16_MAX);
	}

	zassert_equal(average.value(), INT16_MAX, "got %d", average.value());
}
