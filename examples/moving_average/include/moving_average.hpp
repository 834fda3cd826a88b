#ifndef MOVING_AVERAGE_HPP_
#define MOVING_AVERAGE_HPP_

#include <stddef.h>
#include <stdint.h>

// The mean of the last `Window` samples, in constant time and without a heap.
template <size_t Window>
class MovingAverage
{
	static_assert(Window > 0 && Window <= UINT16_MAX, "the sum must fit in 32 bits");

public:
	void add(int16_t sample)
	{
		sum_ += sample - samples_[next_];
		samples_[next_] = sample;
		next_ = (next_ + 1) % Window;
		if (count_ < Window) {
			count_++;
		}
	}

	// Rounded towards zero; 0 before the first sample.
	int16_t value() const
	{
		return count_ == 0 ? 0 : static_cast<int16_t>(sum_ / static_cast<int32_t>(count_));
	}

	bool is_full() const
	{
		return count_ == Window;
	}

private:
	int16_t samples_[Window] = {};
	int32_t sum_ = 0;
	size_t next_ = 0;
	size_t count_ = 0;
};

#endif // MOVING_AVERAGE_HPP_
