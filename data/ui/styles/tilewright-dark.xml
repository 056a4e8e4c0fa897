<?xml version="1.0" encoding="UTF-8"?>
<!-- Quiet, so that the colours of the tensors stand out. -->
<style-scheme id="tilewright-dark" name="Tilewright dark" version="1.0">
  <style name="text" foreground="#e8e7e5" background="#1e1e1e"/>
  <style name="selection" background="#2b4a70"/>
  <style name="line-numbers" foreground="#7f7e84" background="#1e1e1e"/>
  <style name="search-match" background="#5c4d12"/>
  <style name="def:comment" foreground="#96959b"/>
  <style name="def:preprocessor" foreground="#96959b"/>
  <style name="def:keyword" foreground="#cfa5e8"/>
  <style name="def:statement" foreground="#cfa5e8"/>
  <style name="def:builtin" foreground="#cfa5e8"/>
  <style name="def:type" foreground="#94b0cc"/>
  <style name="def:constant" foreground="#deddda"/>
  <style name="def:string" foreground="#cdab8f"/>
</style-scheme>
