/* Adds to the host's default linker script. */
SECTIONS
{
	ztest : { INCLUDE records.ld }
}
INSERT AFTER .rodata;
