<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <groupId>io.adverb</groupId>
  <artifactId>adverb-parent</artifactId>
  <version>0.1.0-SNAPSHOT</version>
  <packaging>pom</packaging>

  <name>Adverb</name>
  <description>An RDMA stack in Java: verbs, connection management and a software RoCEv2 adapter.</description>

  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0.txt</url>
    </license>
  </licenses>

  <modules>
    <module>verbs</module>
    <module>testjvm</module>
    <module>linux</module>
    <module>soft</module>
    <module>abi</module>
    <module>nic</module>
    <module>run</module>
    <module>testkit</module>
    <module>conformance</module>
    <module>bundle</module>
    <module>cli</module>
    <module>interop</module>
    <module>netty</module>
    <module>messaging</module>
    <module>bom</module>
    <module>examples/basics</module>
    <module>examples/grpc</module>
    <module>examples/frameworks</module>
    <module>examples/messaging</module>
    <module>bench</module>
    <module>fuzz</module>
    <module>architecture</module>
  </modules>

  <properties>
    <maven.compiler.release>25</maven.compiler.release>
    <netty.version>4.2.21.Final</netty.version>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <project.build.outputTimestamp>2026-12-25T00:00:00Z</project.build.outputTimestamp>
    <!-- Set to false to see the warnings of every module at once. -->
    <lint.strict>true</lint.strict>
    <errorprone.flags>-Xplugin:ErrorProne -Xep:EnumOrdinal:OFF -XepExcludedPaths:.*/generated-(test-)?sources/.*</errorprone.flags>
    <nullaway.flags/>
    <!-- A module that exports a package to users sets this to false. -->
    <api.skip>true</api.skip>
    <!-- Tags of the tests that a plain build leaves out. The profile "all" runs all but "long". -->
    <excludedGroups>slow,root,lab,long</excludedGroups>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>org.junit</groupId>
        <artifactId>junit-bom</artifactId>
        <version>5.14.5</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <!-- gRPC asks for an older Netty, and Netty's parts must be of one version. -->
      <dependency>
        <groupId>io.netty</groupId>
        <artifactId>netty-bom</artifactId>
        <version>${netty.version}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <dependency>
        <groupId>org.assertj</groupId>
        <artifactId>assertj-core</artifactId>
        <version>3.27.7</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>org.jspecify</groupId>
      <artifactId>jspecify</artifactId>
      <version>1.0.1</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.assertj</groupId>
      <artifactId>assertj-core</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>net.jqwik</groupId>
      <artifactId>jqwik</artifactId>
      <version>1.9.3</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-clean-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.5.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-deploy-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-dependency-plugin</artifactId>
          <version>3.11.0</version>
          <!-- A module that names this plugin gets its class path in a file, for the script that runs it. -->
          <executions>
            <execution>
              <phase>package</phase>
              <goals>
                <goal>build-classpath</goal>
              </goals>
              <configuration>
                <includeScope>runtime</includeScope>
                <outputFile>${project.build.directory}/classpath</outputFile>
              </configuration>
            </execution>
          </executions>
        </plugin>
        <plugin>
          <artifactId>maven-compiler-plugin</artifactId>
          <version>3.16.0</version>
          <configuration>
            <useModulePath>false</useModulePath>
            <compilerArgs>
              <!-- Qualified exports name modules that are compiled later. -->
              <arg>-Xlint:-module</arg>
            </compilerArgs>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <version>3.6.1</version>
          <configuration>
            <useModulePath>false</useModulePath>
            <argLine>--enable-native-access=ALL-UNNAMED -XX:+UseSerialGC</argLine>
            <failIfNoSpecifiedTests>false</failIfNoSpecifiedTests>
            <forkedProcessTimeoutInSeconds>900</forkedProcessTimeoutInSeconds>
            <properties>
              <configurationParameters>
                junit.jupiter.execution.timeout.default = 120 s
                jqwik.database = target/jqwik-database
                jqwik.seeds.whenfixed = ALLOW
                jqwik.reporting.onlyfailures = true
              </configurationParameters>
            </properties>
          </configuration>
        </plugin>
        <plugin>
          <groupId>com.diffplug.spotless</groupId>
          <artifactId>spotless-maven-plugin</artifactId>
          <version>3.11.0</version>
          <configuration>
            <java>
              <palantirJavaFormat>
                <version>2.103.0</version>
              </palantirJavaFormat>
            </java>
          </configuration>
        </plugin>
      </plugins>
    </pluginManagement>
    <plugins>
      <plugin>
        <groupId>com.diffplug.spotless</groupId>
        <artifactId>spotless-maven-plugin</artifactId>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>all</id>
      <properties>
        <excludedGroups>long</excludedGroups>
      </properties>
    </profile>

    <!-- Spark is a large download, so only those who ask for it get it. -->
    <profile>
      <id>spark</id>
      <modules>
        <module>spark</module>
      </modules>
    </profile>

    <!-- Every Java module is published. The phase is late, so that "mvn package" and ./adverb pay nothing for it. -->
    <profile>
      <id>published</id>
      <activation>
        <file>
          <exists>src/main/java/module-info.java</exists>
        </file>
      </activation>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-source-plugin</artifactId>
            <version>3.4.0</version>
            <executions>
              <execution>
                <phase>verify</phase>
                <goals>
                  <goal>jar-no-fork</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-javadoc-plugin</artifactId>
            <version>3.12.0</version>
            <configuration>
              <sourceFileIncludes>
                <include>module-info.java</include>
                <include>io/adverb/*.java</include>
                <include>io/adverb/messaging/*.java</include>
                <include>io/adverb/netty/*.java</include>
                <include>io/adverb/testkit/*.java</include>
              </sourceFileIncludes>
              <doclint>all,-missing</doclint>
              <detectOfflineLinks>false</detectOfflineLinks>
              <failOnWarnings>true</failOnWarnings>
              <locale>en</locale>
              <quiet>true</quiet>
              <bottom>Licensed under Apache-2.0.</bottom>
              <additionalOptions>
                <option>--no-fonts</option>
              </additionalOptions>
              <additionalJOptions>
                <option>-J-XX:TieredStopAtLevel=1</option>
                <option>-J-XX:+UseSerialGC</option>
              </additionalJOptions>
            </configuration>
            <executions>
              <execution>
                <phase>verify</phase>
                <goals>
                  <goal>jar</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>

    <!-- Signs what is deployed, and insists on what Maven Central does. See docs/releasing.md. -->
    <profile>
      <id>publish</id>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-enforcer-plugin</artifactId>
            <version>3.6.3</version>
            <executions>
              <execution>
                <goals>
                  <goal>enforce</goal>
                </goals>
                <configuration>
                  <rules>
                    <requireReleaseVersion/>
                    <requireProperty>
                      <property>project.url</property>
                    </requireProperty>
                    <requireProperty>
                      <property>project.scm.url</property>
                    </requireProperty>
                    <requireProperty>
                      <property>project.developers[0].name</property>
                    </requireProperty>
                  </rules>
                </configuration>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-gpg-plugin</artifactId>
            <version>3.2.8</version>
            <executions>
              <execution>
                <!-- After the sources and the Javadoc are made. -->
                <phase>verify</phase>
                <goals>
                  <goal>sign</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>

    <!-- Compares a module's exported packages with a jar in the folder api.baseline. scripts/compare-api runs it. -->
    <profile>
      <id>compare-api</id>
      <build>
        <plugins>
          <plugin>
            <groupId>com.github.siom79.japicmp</groupId>
            <artifactId>japicmp-maven-plugin</artifactId>
            <version>0.27.0</version>
            <configuration>
              <skip>${api.skip}</skip>
              <oldVersion>
                <file>
                  <path>${api.baseline}/${project.artifactId}.jar</path>
                </file>
              </oldVersion>
              <parameter>
                <includes>
                  <include>io.adverb</include>
                  <include>io.adverb.messaging</include>
                  <include>io.adverb.netty</include>
                  <include>io.adverb.testkit</include>
                </includes>
                <includeExclusively>true</includeExclusively>
                <onlyModified>true</onlyModified>
                <breakBuildOnBinaryIncompatibleModifications>true</breakBuildOnBinaryIncompatibleModifications>
                <breakBuildOnSourceIncompatibleModifications>true</breakBuildOnSourceIncompatibleModifications>
              </parameter>
            </configuration>
            <executions>
              <execution>
                <phase>package</phase>
                <goals>
                  <goal>cmp</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>

    <!-- Error Prone and NullAway on the source. A plain build skips both, to start quickly. -->
    <profile>
      <id>lint</id>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <configuration>
              <!-- Error Prone needs the compiler's internals, which .mvn/jvm.config opens. -->
              <failOnWarning>${lint.strict}</failOnWarning>
              <compilerArgs>
                <arg>-Xlint:all,-module,-path,-restricted,-try,-processing,-serial,-requires-automatic,-requires-transitive-automatic,-exports</arg>
                <arg>-XDcompilePolicy=simple</arg>
                <arg>-XDaddTypeAnnotationsToSymbol=true</arg>
                <arg>--should-stop=ifError=FLOW</arg>
              </compilerArgs>
              <annotationProcessorPaths combine.children="append">
                <path>
                  <groupId>com.google.errorprone</groupId>
                  <artifactId>error_prone_core</artifactId>
                  <version>2.50.0</version>
                </path>
                <path>
                  <groupId>com.uber.nullaway</groupId>
                  <artifactId>nullaway</artifactId>
                  <version>0.14.4</version>
                </path>
              </annotationProcessorPaths>
            </configuration>
            <executions>
              <execution>
                <id>default-compile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>${errorprone.flags} -Xep:NullAway:ERROR -XepOpt:NullAway:AnnotatedPackages=io.adverb -XepOpt:NullAway:JSpecifyMode=true ${nullaway.flags}</arg>
                  </compilerArgs>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>

    <!-- With "lint": Error Prone on the tests too. The compiler loads it afresh each time, so this is slow. -->
    <profile>
      <id>lint-tests</id>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <executions>
              <execution>
                <id>default-testCompile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>${errorprone.flags} -Xep:NullAway:OFF -XepOpt:NullAway:AnnotatedPackages=io.adverb</arg>
                  </compilerArgs>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
