<?xml version="1.0" encoding="UTF-8"?>
<!-- The archive with its own Java runtime, for the platform that builds it. -->
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>${platform.os}-${platform.arch}</id>
  <formats>
    <format>tar.gz</format>
  </formats>
  <componentDescriptors>
    <componentDescriptor>src/dist/contents.xml</componentDescriptor>
  </componentDescriptors>
  <fileSets>
    <fileSet>
      <directory>${project.build.directory}/jlink</directory>
      <outputDirectory>libexec</outputDirectory>
    </fileSet>
  </fileSets>
</assembly>
