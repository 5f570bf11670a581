<!-- `mvn dependency:copy` fetches the libraries that the rewriter is tested on. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>fixture</groupId>
  <artifactId>corpus</artifactId>
  <version>1</version>
  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.8.1</version>
        <configuration>
          <outputDirectory>jars</outputDirectory>
          <artifactItems>
            <!-- Kotlin -->
            <artifactItem><groupId>org.jetbrains.kotlin</groupId><artifactId>kotlin-stdlib</artifactId><version>2.2.20</version></artifactItem>
            <artifactItem><groupId>org.jetbrains.kotlin</groupId><artifactId>kotlin-reflect</artifactId><version>1.6.10</version></artifactItem>
            <artifactItem><groupId>org.jetbrains.kotlinx</groupId><artifactId>kotlinx-coroutines-core-jvm</artifactId><version>1.8.0</version></artifactItem>
            <artifactItem><groupId>com.squareup.okhttp3</groupId><artifactId>okhttp</artifactId><version>4.12.0</version></artifactItem>
            <artifactItem><groupId>com.squareup.okio</groupId><artifactId>okio-jvm</artifactId><version>3.6.0</version></artifactItem>
            <!-- Groovy -->
            <artifactItem><groupId>org.apache.groovy</groupId><artifactId>groovy</artifactId><version>4.0.24</version></artifactItem>
            <artifactItem><groupId>org.apache.groovy</groupId><artifactId>groovy-json</artifactId><version>4.0.24</version></artifactItem>
            <artifactItem><groupId>org.spockframework</groupId><artifactId>spock-core</artifactId><version>2.3-groovy-4.0</version></artifactItem>
            <!-- Scala and Clojure -->
            <artifactItem><groupId>org.scala-lang</groupId><artifactId>scala-library</artifactId><version>2.13.15</version></artifactItem>
            <artifactItem><groupId>org.scala-lang</groupId><artifactId>scala-reflect</artifactId><version>2.13.15</version></artifactItem>
            <artifactItem><groupId>org.scala-lang</groupId><artifactId>scala3-library_3</artifactId><version>3.3.4</version></artifactItem>
            <artifactItem><groupId>org.typelevel</groupId><artifactId>cats-kernel_2.13</artifactId><version>2.12.0</version></artifactItem>
            <artifactItem><groupId>org.clojure</groupId><artifactId>clojure</artifactId><version>1.12.0</version></artifactItem>
            <!-- Old compilers: no stack maps, and jsr -->
            <artifactItem><groupId>junit</groupId><artifactId>junit</artifactId><version>3.8.1</version></artifactItem>
            <artifactItem><groupId>oro</groupId><artifactId>oro</artifactId><version>2.0.8</version></artifactItem>
            <artifactItem><groupId>log4j</groupId><artifactId>log4j</artifactId><version>1.2.12</version></artifactItem>
            <artifactItem><groupId>commons-collections</groupId><artifactId>commons-collections</artifactId><version>3.2</version></artifactItem>
            <artifactItem><groupId>commons-lang</groupId><artifactId>commons-lang</artifactId><version>2.1</version></artifactItem>
            <artifactItem><groupId>org.apache.velocity</groupId><artifactId>velocity</artifactId><version>1.5</version></artifactItem>
            <artifactItem><groupId>antlr</groupId><artifactId>antlr</artifactId><version>2.7.7</version></artifactItem>
            <artifactItem><groupId>xerces</groupId><artifactId>xercesImpl</artifactId><version>2.12.2</version></artifactItem>
            <artifactItem><groupId>org.apache-extras.beanshell</groupId><artifactId>bsh</artifactId><version>2.0b6</version></artifactItem>
            <!-- Java -->
            <artifactItem><groupId>com.google.guava</groupId><artifactId>guava</artifactId><version>33.4.8-jre</version></artifactItem>
            <artifactItem><groupId>com.google.guava</groupId><artifactId>failureaccess</artifactId><version>1.0.3</version></artifactItem>
            <artifactItem><groupId>com.google.code.gson</groupId><artifactId>gson</artifactId><version>2.11.0</version></artifactItem>
            <artifactItem><groupId>com.google.protobuf</groupId><artifactId>protobuf-java</artifactId><version>3.25.5</version></artifactItem>
            <artifactItem><groupId>com.google.re2j</groupId><artifactId>re2j</artifactId><version>1.8</version></artifactItem>
            <artifactItem><groupId>com.fasterxml.jackson.core</groupId><artifactId>jackson-core</artifactId><version>2.19.2</version></artifactItem>
            <artifactItem><groupId>com.fasterxml.jackson.core</groupId><artifactId>jackson-databind</artifactId><version>2.19.2</version></artifactItem>
            <artifactItem><groupId>com.fasterxml.jackson.core</groupId><artifactId>jackson-annotations</artifactId><version>2.19.2</version></artifactItem>
            <artifactItem><groupId>org.springframework</groupId><artifactId>spring-core</artifactId><version>6.2.11</version></artifactItem>
            <artifactItem><groupId>org.springframework</groupId><artifactId>spring-beans</artifactId><version>6.2.11</version></artifactItem>
            <artifactItem><groupId>org.springframework</groupId><artifactId>spring-context</artifactId><version>6.2.11</version></artifactItem>
            <artifactItem><groupId>org.springframework</groupId><artifactId>spring-aop</artifactId><version>6.2.11</version></artifactItem>
            <artifactItem><groupId>org.springframework</groupId><artifactId>spring-expression</artifactId><version>6.2.11</version></artifactItem>
            <artifactItem><groupId>org.springframework</groupId><artifactId>spring-jcl</artifactId><version>6.2.11</version></artifactItem>
            <artifactItem><groupId>net.bytebuddy</groupId><artifactId>byte-buddy</artifactId><version>1.17.7</version></artifactItem>
            <artifactItem><groupId>org.mockito</groupId><artifactId>mockito-core</artifactId><version>5.20.0</version></artifactItem>
            <artifactItem><groupId>org.ow2.asm</groupId><artifactId>asm</artifactId><version>9.9</version></artifactItem>
            <artifactItem><groupId>io.netty</groupId><artifactId>netty-common</artifactId><version>4.2.16.Final</version></artifactItem>
            <artifactItem><groupId>io.netty</groupId><artifactId>netty-buffer</artifactId><version>4.2.16.Final</version></artifactItem>
            <artifactItem><groupId>io.netty</groupId><artifactId>netty-transport</artifactId><version>4.2.16.Final</version></artifactItem>
            <artifactItem><groupId>org.apache.commons</groupId><artifactId>commons-lang3</artifactId><version>3.18.0</version></artifactItem>
            <artifactItem><groupId>org.apache.commons</groupId><artifactId>commons-math3</artifactId><version>3.6.1</version></artifactItem>
            <artifactItem><groupId>org.apache.commons</groupId><artifactId>commons-compress</artifactId><version>1.20</version></artifactItem>
            <artifactItem><groupId>commons-io</groupId><artifactId>commons-io</artifactId><version>2.19.0</version></artifactItem>
            <artifactItem><groupId>org.tukaani</groupId><artifactId>xz</artifactId><version>1.9</version></artifactItem>
            <artifactItem><groupId>com.h2database</groupId><artifactId>h2</artifactId><version>2.3.232</version></artifactItem>
            <artifactItem><groupId>org.eclipse.jdt</groupId><artifactId>ecj</artifactId><version>3.33.0</version></artifactItem>
            <artifactItem><groupId>org.mozilla</groupId><artifactId>rhino</artifactId><version>1.7.15</version></artifactItem>
            <artifactItem><groupId>org.testng</groupId><artifactId>testng</artifactId><version>7.10.2</version></artifactItem>
            <artifactItem><groupId>org.slf4j</groupId><artifactId>slf4j-api</artifactId><version>1.7.36</version></artifactItem>
          </artifactItems>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
