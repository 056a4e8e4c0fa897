<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="text/x-tilewright">
    <comment>Tilewright kernel</comment>
    <sub-class-of type="text/plain"/>
    <icon name="org.tilewright.Tilewright"/>
    <glob pattern="*.tw"/>
  </mime-type>
  <mime-type type="application/x-tilewright-project">
    <comment>Tilewright project</comment>
    <sub-class-of type="application/json"/>
    <icon name="org.tilewright.Tilewright"/>
    <glob pattern="*.twproj"/>
    <magic>
      <match type="string" offset="0:64" value="&quot;tilewright-project&quot;"/>
    </magic>
  </mime-type>
</mime-info>
