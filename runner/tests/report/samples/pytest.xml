<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="1" failures="1" skipped="2" tests="5" time="0.045" timestamp="2027-01-02T12:27:22.987100+00:00"><testcase classname="test_uart" name="test_echo" time="0.000"><system-out>--------------------------------- Captured Log ---------------------------------

--------------------------------- Captured Out ---------------------------------
sent 3 bytes

</system-out><system-err>--------------------------------- Captured Err ---------------------------------

</system-err></testcase><testcase classname="test_uart" name="test_parity" time="0.001"><failure message="assert 1 == 2">&gt;   def test_parity(): assert 1 == 2
                       ^^^^^^^^^^^^^
E   assert 1 == 2

test_uart.py:6: AssertionError</failure><system-out>--------------------------------- Captured Log ---------------------------------

--------------------------------- Captured Out ---------------------------------

</system-out><system-err>--------------------------------- Captured Err ---------------------------------

</system-err></testcase><testcase classname="test_uart" name="test_open" time="0.000"><error message="failed on setup with &quot;OSError: no port&quot;">@pytest.fixture
    def port():
&gt;       raise OSError("no port")
E       OSError: no port

test_uart.py:4: OSError</error><system-out>--------------------------------- Captured Log ---------------------------------

--------------------------------- Captured Out ---------------------------------

</system-out><system-err>--------------------------------- Captured Err ---------------------------------

</system-err></testcase><testcase classname="test_uart" name="test_rts" time="0.000"><skipped type="pytest.skip" message="needs flow control">test_uart.py:8: needs flow control</skipped><system-out>--------------------------------- Captured Log ---------------------------------

--------------------------------- Captured Out ---------------------------------

</system-out><system-err>--------------------------------- Captured Err ---------------------------------

</system-err><system-out>--------------------------------- Captured Log ---------------------------------

--------------------------------- Captured Out ---------------------------------

</system-out><system-err>--------------------------------- Captured Err ---------------------------------

</system-err></testcase><testcase classname="test_uart" name="test_break" time="0.000"><skipped type="pytest.xfail" message="known" /><system-out>--------------------------------- Captured Log ---------------------------------

--------------------------------- Captured Out ---------------------------------

</system-out><system-err>--------------------------------- Captured Err ---------------------------------

</system-err></testcase></testsuite></testsuites>