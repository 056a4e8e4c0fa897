<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.tilewright.Tilewright</id>
  <name>Tilewright</name>
  <summary>Schedule tensor kernels on a canvas, and export fast C</summary>
  <metadata_license>MIT</metadata_license>
  <project_license>MIT</project_license>
  <description>
    <p>
      Tilewright shows the loop nest and the dataflow graph of a tensor kernel on a canvas. Drag to
      split, reorder and cache, and draw a band around loops to map them to an intrinsic.
    </p>
    <p>
      Each schedule is proved, checked against an interpreter and timed. The result is a C file and
      its header, which need only the C library.
    </p>
  </description>
  <launchable type="desktop-id">org.tilewright.Tilewright.desktop</launchable>
  <provides>
    <binary>tilewright</binary>
    <binary>tilewright-editor</binary>
    <mediatype>text/x-tilewright</mediatype>
    <mediatype>application/x-tilewright-project</mediatype>
  </provides>
  <translation type="gettext">tilewright</translation>
  <recommends>
    <control>pointing</control>
    <control>keyboard</control>
  </recommends>
  <content_rating type="oars-1.1"/>
  <releases>
    <release version="0.1.0" date="2026-12-25"/>
  </releases>
</component>
