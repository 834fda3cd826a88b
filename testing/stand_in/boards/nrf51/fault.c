/* Faults, and the supervisor call behind k_oops() and k_panic(). */

#include "boards/nrf51/internal.h"
#include "boards/nrf51/registers.h"
#include "kernel/internal.h"
#include "kernel/os_log.h"

/* What the core stacks when it takes an exception. */
struct arch_esf {
	unsigned int r0, r1, r2, r3, r12, lr, pc, xpsr;
};

static void report_and_abort_thread(unsigned int reason, struct arch_esf *frame)
{
	LOG_ERR("r0/a1:  0x%08x  r1/a2:  0x%08x  r2/a3:  0x%08x", frame->r0, frame->r1, frame->r2);
	LOG_ERR("r3/a4:  0x%08x r12/ip:  0x%08x r14/lr:  0x%08x", frame->r3, frame->r12, frame->lr);
	LOG_ERR(" xpsr:  0x%08x", frame->xpsr);
	LOG_ERR("Faulting instruction address (r15/pc): 0x%08x", frame->pc);
	z_fatal_error(reason, frame);

	/* Only returning leaves handler mode, so the thread resumes in the code that aborts it. */
	frame->pc = (uintptr_t)z_thread_abort & ~1U;
	frame->xpsr = XPSR_THUMB | (frame->xpsr & XPSR_STACK_WAS_ALIGNED);
}

__used static void handle_hard_fault(struct arch_esf *frame)
{
	LOG_ERR("***** HARD FAULT *****");
	report_and_abort_thread(K_ERR_CPU_EXCEPTION, frame);
}

__used static void handle_supervisor_call(struct arch_esf *frame)
{
	report_and_abort_thread(frame->r0, frame);
}

/* There is one stack, so on entry the frame is at sp. */
#define JUMP_WITH_FRAME(handler) __asm__("mov r0, sp\n\tldr r1, =" #handler "\n\tbx r1\n\t.ltorg")

__attribute__((naked)) void z_nrf51_hard_fault(void)
{
	JUMP_WITH_FRAME(handle_hard_fault);
}

__attribute__((naked)) void z_nrf51_supervisor_call(void)
{
	JUMP_WITH_FRAME(handle_supervisor_call);
}
