<configuration>
  <!-- Most errors here are provoked. A test that reads the log attaches its own appender. -->
  <root level="OFF"/>
</configuration>
