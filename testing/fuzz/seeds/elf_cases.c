/* The least that the runner takes for a ztest image; testing/fuzz/run builds its seeds from it. */

const char *z_ztest_test_node_crc[7] = {"crc"};
const char *z_ztest_unit_test__crc__test_a[2] = {"crc", "test_a"};
const char *z_ztest_unit_test__crc__test_b[2] = {"crc", "test_b"};

void _start(void)
{
}
