/* Nothing is scheduled: a thread is a named call that can be abandoned. */

#include <setjmp.h>

#include "kernel/board.h"
#include "kernel/internal.h"

struct thread {
	const char *name;
	jmp_buf on_abort;
};

static struct thread main_thread = {.name = "main"};
static struct thread child_thread;
static struct thread *current_thread = &main_thread;

void z_thread_run(const char *name, void (*entry)(void *argument), void *argument)
{
	child_thread.name = name;
	current_thread = &child_thread;
	if (setjmp(child_thread.on_abort) == 0) {
		entry(argument);
	}
	current_thread = &main_thread;
}

void z_thread_abort(void)
{
	if (current_thread == &main_thread) {
		z_board_halt();
	}
	longjmp(current_thread->on_abort, 1);
}

const void *z_thread_id(void)
{
	return current_thread;
}

const char *z_thread_name(void)
{
	return current_thread->name;
}
