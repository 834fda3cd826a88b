#ifndef LIBRARY_H_
#define LIBRARY_H_

int library_private_value(void);

static inline const char *library_header_path(void)
{
	return __FILE__;
}

#endif /* LIBRARY_H_ */
