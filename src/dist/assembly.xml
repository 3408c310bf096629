<?xml version="1.0" encoding="UTF-8"?>
<!-- The archive for any machine that has Java. -->
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>archive</id>
  <formats>
    <format>tar.gz</format>
  </formats>
  <componentDescriptors>
    <componentDescriptor>src/dist/contents.xml</componentDescriptor>
  </componentDescriptors>
</assembly>
