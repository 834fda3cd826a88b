MEMORY
{
	FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 256K
	RAM (rw) : ORIGIN = 0x20000000, LENGTH = 16K
}

ENTRY(z_nrf51_reset)

SECTIONS
{
	text : {
		KEEP(*(.vectors))
		*(.text .text.*)
	} > FLASH

	.ARM.exidx : { *(.ARM.exidx*) } > FLASH

	ztest : { INCLUDE records.ld } > FLASH

	rodata : {
		*(.rodata .rodata.* .ARM.extab*)
		. = ALIGN(4);
		z_constructors_start = .;
		KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*)))
		KEEP(*(.init_array))
		z_constructors_end = .;
	} > FLASH

	datas : {
		z_data_start = .;
		*(.data .data.*)
		z_data_end = .;
	} > RAM AT > FLASH
	z_data_in_flash = LOADADDR(datas);

	bss (NOLOAD) : {
		z_bss_start = .;
		*(.bss .bss.* COMMON)
		z_bss_end = .;
	} > RAM AT > RAM

	/* The rest is shared: newlib's heap grows up from `end`, and the stack down to meet it. */
	end = ALIGN(8);
	z_stack_top = ORIGIN(RAM) + LENGTH(RAM);
	ASSERT(z_stack_top - end >= 2K, "less than 2 KB of RAM is left for the stack")

	/DISCARD/ : { *(.fini_array*) }
}
