#include "lib/os/format.h"

#include <stdlib.h>
#include <string.h>

#include <zephyr/sys/util.h>

#define NO_PRECISION (-1)

struct conversion {
	bool left_aligned;
	bool zero_padded;
	bool alternate_form;
	const char *positive_sign;
	int width;
	int precision;
	size_t integer_size;
	char specifier;
};

static bool consume(const char **format, const char *expected)
{
	size_t length = strlen(expected);

	if (strncmp(*format, expected, length) != 0) {
		return false;
	}
	*format += length;
	return true;
}

static void parse_flags(const char **format, struct conversion *conversion)
{
	for (;; (*format)++) {
		switch (**format) {
		case '-':
			conversion->left_aligned = true;
			break;
		case '0':
			conversion->zero_padded = true;
			break;
		case '#':
			conversion->alternate_form = true;
			break;
		case '+':
			conversion->positive_sign = "+";
			break;
		case ' ':
			conversion->positive_sign = " ";
			break;
		default:
			return;
		}
	}
}

static int parse_count(const char **format, va_list *arguments)
{
	int count = 0;

	if (consume(format, "*")) {
		return va_arg(*arguments, int);
	}
	for (; IN_RANGE(**format, '0', '9'); (*format)++) {
		count = count * 10 + (**format - '0');
	}
	return count;
}

static size_t parse_integer_size(const char **format)
{
	if (consume(format, "hh")) {
		return sizeof(char);
	}
	if (consume(format, "h")) {
		return sizeof(short);
	}
	if (consume(format, "ll") || consume(format, "j")) {
		return sizeof(long long);
	}
	if (consume(format, "l") || consume(format, "z") || consume(format, "t")) {
		return sizeof(long);
	}
	return sizeof(int);
}

static struct conversion parse_conversion(const char **format, va_list *arguments)
{
	struct conversion conversion = {.positive_sign = "", .precision = NO_PRECISION};

	parse_flags(format, &conversion);
	conversion.width = parse_count(format, arguments);
	conversion.left_aligned |= conversion.width < 0;
	conversion.width = abs(conversion.width);
	if (consume(format, ".")) {
		conversion.precision = parse_count(format, arguments);
	}
	conversion.integer_size = parse_integer_size(format);
	conversion.specifier = **format;
	if (conversion.specifier != '\0') {
		(*format)++;
	}
	return conversion;
}

static void put_repeated(struct z_format_sink *sink, char c, int count)
{
	while (count-- > 0) {
		sink->put(sink, c);
	}
}

static void put_field(struct z_format_sink *sink, const struct conversion *conversion,
		      const char *prefix, int zeros, const char *text, int length)
{
	int padding = conversion->width - (int)strlen(prefix) - zeros - length;

	put_repeated(sink, ' ', conversion->left_aligned ? 0 : padding);
	while (*prefix != '\0') {
		sink->put(sink, *prefix++);
	}
	put_repeated(sink, '0', zeros);
	for (int i = 0; i < length; i++) {
		sink->put(sink, text[i]);
	}
	put_repeated(sink, ' ', conversion->left_aligned ? padding : 0);
}

static void put_string(struct z_format_sink *sink, const struct conversion *conversion,
		       const char *text)
{
	text = text != NULL ? text : "(null)";
	put_field(sink, conversion, "", 0, text,
		  conversion->precision < 0 ? strlen(text) : strnlen(text, conversion->precision));
}

static void put_number(struct z_format_sink *sink, const struct conversion *conversion,
		       const char *prefix, uint64_t value, unsigned int base)
{
	const char *alphabet =
		conversion->specifier == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
	char digits[sizeof("1777777777777777777777")];
	int length = 0;
	int least_digits = conversion->precision;

	do {
		digits[sizeof(digits) - ++length] = alphabet[value % base];
		value /= base;
	} while (value != 0);

	if (least_digits < 0 && conversion->zero_padded && !conversion->left_aligned) {
		least_digits = conversion->width - (int)strlen(prefix);
	}
	put_field(sink, conversion, prefix, MAX(least_digits - length, 0),
		  &digits[sizeof(digits) - length], length);
}

static uint64_t integer_mask(const struct conversion *conversion)
{
	return UINT64_MAX >> (64 - 8 * conversion->integer_size);
}

static uint64_t take_integer(const struct conversion *conversion, va_list *arguments)
{
	if (conversion->integer_size > sizeof(int)) {
		return va_arg(*arguments, unsigned long long);
	}
	return va_arg(*arguments, unsigned int) & integer_mask(conversion);
}

static void put_signed(struct z_format_sink *sink, const struct conversion *conversion,
		       uint64_t bits)
{
	uint64_t mask = integer_mask(conversion);

	if (bits > mask / 2) {
		put_number(sink, conversion, "-", -bits & mask, 10);
	} else {
		put_number(sink, conversion, conversion->positive_sign, bits, 10);
	}
}

static void put_conversion(struct z_format_sink *sink, const struct conversion *conversion,
			   va_list *arguments)
{
	switch (conversion->specifier) {
	case 'd':
	case 'i':
		put_signed(sink, conversion, take_integer(conversion, arguments));
		break;
	case 'u':
		put_number(sink, conversion, "", take_integer(conversion, arguments), 10);
		break;
	case 'o':
		put_number(sink, conversion, conversion->alternate_form ? "0" : "",
			   take_integer(conversion, arguments), 8);
		break;
	case 'x':
	case 'X':
		put_number(sink, conversion, conversion->alternate_form ? "0x" : "",
			   take_integer(conversion, arguments), 16);
		break;
	case 'p':
		put_number(sink, conversion, "0x", (uintptr_t)va_arg(*arguments, void *), 16);
		break;
	case 'c':
		put_field(sink, conversion, "", 0, &(char){va_arg(*arguments, int)}, 1);
		break;
	case 's':
		put_string(sink, conversion, va_arg(*arguments, const char *));
		break;
	case 'e':
	case 'f':
	case 'g':
		(void)va_arg(*arguments, double);
		put_field(sink, conversion, "*float*", 0, "", 0);
		break;
	default:
		sink->put(sink, '%');
		break;
	}
}

void z_format(struct z_format_sink *sink, const char *format, va_list arguments)
{
	/* Where va_list is an array, only a copy has an address of type va_list *. */
	va_list remaining;

	va_copy(remaining, arguments);
	while (*format != '\0') {
		char c = *format++;

		if (c == '%') {
			struct conversion conversion = parse_conversion(&format, &remaining);

			put_conversion(sink, &conversion, &remaining);
		} else {
			sink->put(sink, c);
		}
	}
	va_end(remaining);
}
