<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/tilewright/runner">
    <file>arm_neon.h</file>
    <file>driver.c</file>
    <file>immintrin.h</file>
    <file>peak.c</file>
    <file>protocol.h</file>
    <file>restore.h</file>
    <file>trace.h</file>
    <file>buffers.h</file>
    <file>channel.h</file>
  </gresource>
</gresources>
