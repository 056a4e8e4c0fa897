<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/tilewright/intrinsics">
    <file>elementwise.tw</file>
    <file>gemm_6x16.tw</file>
    <file>gemm_6x64.tw</file>
    <file>gemm_f64_6x32.tw</file>
    <file>gemm_f64_6x8.tw</file>
    <file>integer.tw</file>
    <file>move.tw</file>
    <file>reduce.tw</file>
  </gresource>
</gresources>
