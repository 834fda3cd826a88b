<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="5" failures="1" disabled="1" errors="0" time="0" timestamp="2027-01-02T12:27:19.974" name="AllTests">
  <testsuite name="Queue" tests="4" failures="1" disabled="1" skipped="1" errors="0" time="0" timestamp="2027-01-02T12:27:19.974">
    <testcase name="StartsEmpty" file="queue_test.cc" line="2" status="run" result="completed" time="0" timestamp="2027-01-02T12:27:19.974" classname="Queue" />
    <testcase name="Wraps" file="queue_test.cc" line="3" status="run" result="completed" time="0" timestamp="2027-01-02T12:27:19.974" classname="Queue">
      <failure message="queue_test.cc:3&#x0A;Expected equality of these values:&#x0A;  1 + 1&#x0A;    Which is: 2&#x0A;  3" type=""><![CDATA[queue_test.cc:3
Expected equality of these values:
  1 + 1
    Which is: 2
  3]]></failure>
      <failure message="queue_test.cc:3&#x0A;Value of: false&#x0A;  Actual: false&#x0A;Expected: true&#x0A;a &lt; b" type=""><![CDATA[queue_test.cc:3
Value of: false
  Actual: false
Expected: true
a < b]]></failure>
    </testcase>
    <testcase name="NeedsDma" file="queue_test.cc" line="4" status="run" result="skipped" time="0" timestamp="2027-01-02T12:27:19.974" classname="Queue">
      <skipped message="queue_test.cc:4&#x0A;no DMA"><![CDATA[queue_test.cc:4
no DMA]]></skipped>
    </testcase>
    <testcase name="DISABLED_Grows" file="queue_test.cc" line="5" status="notrun" result="suppressed" time="0" timestamp="1970-01-01T00:00:00.000" classname="Queue" />
  </testsuite>
  <testsuite name="Setup" tests="1" failures="0" disabled="0" skipped="1" errors="0" time="0" timestamp="2027-01-02T12:27:19.974">
    <testcase name="Ticks" file="queue_test.cc" line="7" status="run" result="skipped" time="0" timestamp="1970-01-01T00:00:00.000" classname="Setup">
      <skipped message="queue_test.cc:7&#x0A;"><![CDATA[queue_test.cc:7
]]></skipped>
    </testcase>
  </testsuite>
</testsuites>
