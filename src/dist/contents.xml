<?xml version="1.0" encoding="UTF-8"?>
<!-- What both archives hold. -->
<component xmlns="http://maven.apache.org/ASSEMBLY-COMPONENT/2.2.0">
  <files>
    <file>
      <source>src/dist/bin/replank</source>
      <outputDirectory>bin</outputDirectory>
      <fileMode>0755</fileMode>
    </file>
    <!-- kubectl finds a plugin by its name. -->
    <file>
      <source>src/dist/bin/replank</source>
      <outputDirectory>bin</outputDirectory>
      <destName>kubectl-replank</destName>
      <fileMode>0755</fileMode>
    </file>
    <file>
      <source>src/dist/bin/kubectl_complete-replank</source>
      <outputDirectory>bin</outputDirectory>
      <fileMode>0755</fileMode>
    </file>
    <file>
      <source>${project.build.directory}/replank.jar</source>
      <outputDirectory>libexec</outputDirectory>
    </file>
    <file>
      <source>src/main/resources/dev/replank/cli/completion.sh</source>
      <outputDirectory>completion</outputDirectory>
      <destName>replank.bash</destName>
    </file>
    <!-- zsh finds a completion on its fpath by this name. -->
    <file>
      <source>src/main/resources/dev/replank/cli/completion.sh</source>
      <outputDirectory>completion</outputDirectory>
      <destName>_replank</destName>
    </file>
  </files>
  <dependencySets>
    <dependencySet>
      <outputDirectory>libexec/lib</outputDirectory>
      <useProjectArtifact>false</useProjectArtifact>
    </dependencySet>
  </dependencySets>
  <fileSets>
    <fileSet>
      <includes>
        <include>README.md</include>
        <include>LICENSE</include>
        <include>docs/**</include>
        <include>examples/*.*</include>
      </includes>
    </fileSet>
    <fileSet>
      <directory>examples/hooks</directory>
      <fileMode>0755</fileMode>
    </fileSet>
  </fileSets>
</component>
