<?xml version="1.0" encoding="UTF-8"?>
<!-- Quiet, so that the colours of the tensors stand out. -->
<style-scheme id="tilewright" name="Tilewright light" version="1.0">
  <style name="text" foreground="#241f31" background="#ffffff"/>
  <style name="selection" background="#c3d9f5"/>
  <style name="line-numbers" foreground="#8f8e93" background="#ffffff"/>
  <style name="search-match" background="#fbeaa0"/>
  <style name="def:comment" foreground="#77767b"/>
  <style name="def:preprocessor" foreground="#77767b"/>
  <style name="def:keyword" foreground="#613583"/>
  <style name="def:statement" foreground="#613583"/>
  <style name="def:builtin" foreground="#613583"/>
  <style name="def:type" foreground="#4a6785"/>
  <style name="def:constant" foreground="#3d3846"/>
  <style name="def:string" foreground="#63452c"/>
</style-scheme>
