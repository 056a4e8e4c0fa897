<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/tilewright/intrinsics">
    <file>elementwise.tw</file>
    <file>matmul_f32.tw</file>
  </gresource>
</gresources>
