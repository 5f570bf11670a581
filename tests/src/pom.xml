<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>fixture</groupId>
  <artifactId>fixture</artifactId>
  <version>1@version@</version>
  <properties>
    <maven.compiler.release>25</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <jupiter.version>6.1.3</jupiter.version>
    <surefire.version>3.7.0</surefire.version>
    <!-- Each test JVM leaves a log, by which the tests count forks. -->
    <argLine>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xlog:gc:file=target/fork-%p.log</argLine>
  </properties>
  @project@
  <dependencies>
    @dependencies@
  </dependencies>
  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.16.0</version>
        <configuration>@compiler@</configuration>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <version>${surefire.version}</version>
        <configuration>@surefire@</configuration>
      </plugin>
      @plugins@
    </plugins>
  </build>
</project>
