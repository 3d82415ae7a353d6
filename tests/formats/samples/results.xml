<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="sweep.yaml" tests="4" failures="1">
  <testsuite name="gfx942" tests="4" failures="1" errors="0" skipped="2">
    <testcase classname="gfx942" name="2x64x4 launch.yaml LOADS_IN_FLIGHT=0" time="0"><system-out>128 elements agree with Eigen; the largest error is 0.047 of its bound (random data); the checks found no errors</system-out></testcase>
    <testcase classname="gfx942" name="2x64x4 launch.yaml LOADS_IN_FLIGHT=1" time="0"><failure message="the checks found 1 error (wait), although this run&#39;s result is right">the checks found 1 error (wait), although this run&#39;s result is right
  v2 is read while a load to it is in flight
  at /src/samples/rows.s:21, 0x1340: v_fma_f32 v3, s5, v2, v3
  loaded by /src/samples/rows.s:19, 0x1334: global_load_dword v2, v1, s[10:11]
  in workgroup (0, 0, 0), wave 0, lane 0; 8 times in all
  mend: `s_waitcnt vmcnt(0)` before it would have been enough; the last wait, `s_waitcnt vmcnt(1) lgkmcnt(0)`, is too weak
gfxsim run launch.yaml --target gfx942 -m 2 -n 64 -k 4 --set LOADS_IN_FLIGHT=1</failure></testcase>
    <testcase classname="gfx942" name="2x60x4 launch.yaml LOADS_IN_FLIGHT=0" time="0"><skipped message="rejected: launch.yaml:5: the kernel requires n % 64 == 0, but n is 60"/></testcase>
    <testcase classname="gfx942" name="2x60x4 launch.yaml LOADS_IN_FLIGHT=1" time="0"><skipped message="rejected: launch.yaml:5: the kernel requires n % 64 == 0, but n is 60"/></testcase>
  </testsuite>
</testsuites>
