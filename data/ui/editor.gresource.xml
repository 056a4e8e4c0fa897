<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/tilewright/Tilewright">
    <file>blame-button.ui</file>
    <file>canvas-pane.ui</file>
    <file>canvas-view.ui</file>
    <file>check-pane.ui</file>
    <file>choice-buttons.ui</file>
    <file>code-pane.ui</file>
    <file>code-view.ui</file>
    <file>compare-pane.ui</file>
    <file>data-pane.ui</file>
    <file>document-file.ui</file>
    <file>memory-view.ui</file>
    <file>headline.ui</file>
    <file>find-bar.ui</file>
    <file>hints-pane.ui</file>
    <file>next-hint.ui</file>
    <file>ir-tree.ui</file>
    <file>kernel-pane.ui</file>
    <file>offers-popover.ui</file>
    <file>pane-header.ui</file>
    <file>passes-pane.ui</file>
    <file>roofline-pane.ui</file>
    <file>search-bar.ui</file>
    <file>search-page.ui</file>
    <file>status-bar.ui</file>
    <file>step-entry.ui</file>
    <file>step-row.ui</file>
    <file>steps-pane.ui</file>
    <file>sweep-page.ui</file>
    <file>time-bar.ui</file>
    <file>tree-pane.ui</file>
    <file>view-note.ui</file>
    <file>tune-window.ui</file>
    <file>welcome.ui</file>
    <file>guide.ui</file>
    <file>help-window.ui</file>
    <file>window.ui</file>
    <file>workspace.ui</file>
    <file>style.css</file>
    <file>source/tilewright.lang</file>
    <file>source/tilewright-ir.lang</file>
    <file>source/tilewright-assembly.lang</file>
    <file alias="icons/scalable/actions/tw-nodes-symbolic.svg">nodes-symbolic.svg</file>
    <file alias="icons/scalable/apps/org.tilewright.Tilewright.svg">org.tilewright.Tilewright.svg</file>
  </gresource>
</gresources>
