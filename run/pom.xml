<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.adverb</groupId>
    <artifactId>adverb-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>adverb-run</artifactId>
  <name>Adverb run</name>
  <description>The agent behind adverb run.</description>

  <properties>
    <maven.install.skip>true</maven.install.skip>
    <maven.deploy.skip>true</maven.deploy.skip>
  </properties>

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
      <artifactId>adverb-abi</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.adverb</groupId>
      <artifactId>adverb-soft</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.adverb</groupId>
      <artifactId>adverb-testjvm</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <!-- The fuzz targets call the agents in the same way as this module's tests. -->
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <executions>
          <execution>
            <goals>
              <goal>test-jar</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
