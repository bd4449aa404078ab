<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.adverb</groupId>
    <artifactId>adverb-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>adverb-soft</artifactId>
  <name>Adverb soft</name>
  <description>The software RoCEv2 adapter.</description>

  <dependencies>
    <dependency>
      <groupId>io.adverb</groupId>
      <artifactId>adverb-verbs</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.adverb</groupId>
      <artifactId>adverb-linux</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.adverb</groupId>
      <artifactId>adverb-testjvm</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
