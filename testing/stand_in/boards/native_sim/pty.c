#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "boards/native_sim/command_line.h"
#include "boards/native_sim/internal.h"

static void require_pty_step(bool succeeded, const char *failure)
{
	if (!succeeded) {
		perror(failure);
		exit(1);
	}
}

static void make_raw(int master)
{
	struct termios settings;

	require_pty_step(tcgetattr(master, &settings) == 0, "cannot read the pty's settings");
	cfmakeraw(&settings);
	settings.c_cc[VMIN] = 0;
	settings.c_cc[VTIME] = 0;
	require_pty_step(tcsetattr(master, TCSANOW, &settings) == 0, "cannot make the pty raw");
}

/* The master reports a hang-up only once the other side has been opened and closed. */
static void begin_hung_up(const char *path)
{
	int reader = open(path, O_RDWR | O_NOCTTY);

	require_pty_step(reader >= 0, path);
	close(reader);
}

static void run_attach_command(const char *path)
{
	char *command;

	require_pty_step(asprintf(&command, z_command_line.serial_attach_command, path) >= 0,
			 "cannot expand the attach command");

	int status = system(command);

	if (status != 0) {
		fprintf(stderr, "Could not attach to the UART with \"%s\"\n", command);
		fprintf(stderr, "The command returned %d\n", WEXITSTATUS(status));
	}
	free(command);
}

int z_native_pty_open(const char *uart_name)
{
	/* Without O_CLOEXEC, as in Zephyr: the attach command inherits the master. */
	int master = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK);

	require_pty_step(master >= 0 && grantpt(master) == 0 && unlockpt(master) == 0,
			 "cannot open a pty for the UART");
	make_raw(master);

	const char *path = ptsname(master);

	require_pty_step(path != NULL, "cannot find the pty's path");
	printf("%s connected to pseudotty: %s\n", uart_name, path);

	if (z_command_line.serial_waits_for_reader) {
		begin_hung_up(path);
	}
	if (z_command_line.serial_attach) {
		run_attach_command(path);
	}
	return master;
}

bool z_native_pty_has_reader(int master)
{
	struct pollfd state = {.fd = master};

	return poll(&state, 1, 0) >= 0 && (state.revents & POLLHUP) == 0;
}
