<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.adverb</groupId>
    <artifactId>adverb-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>adverb-messaging</artifactId>
  <name>Adverb messaging</name>
  <description>Messages, requests and leased files over RDMA.</description>

  <properties>
    <api.skip>false</api.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.adverb</groupId>
      <artifactId>adverb-verbs</artifactId>
      <version>${project.version}</version>
    </dependency>
    <!-- The providers, so that this is the one dependency that a service adds. -->
    <dependency>
      <groupId>io.adverb</groupId>
      <artifactId>adverb</artifactId>
      <version>${project.version}</version>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>io.adverb</groupId>
      <artifactId>adverb-testkit</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.adverb</groupId>
      <artifactId>adverb-testjvm</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
