<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/tilewright/Tilewright">
    <file>kernel-pane.ui</file>
    <file>shortcuts.ui</file>
    <file>steps-pane.ui</file>
    <file>window.ui</file>
    <file>style.css</file>
    <file>source/tilewright.lang</file>
    <file>source/tilewright-ir.lang</file>
    <file>source/tilewright-assembly.lang</file>
    <file alias="icons/scalable/apps/org.tilewright.Tilewright.svg">org.tilewright.Tilewright.svg</file>
  </gresource>
</gresources>
