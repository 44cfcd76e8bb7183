<!-- Grafana's user. The grant keeps it from writing, and from the functions that read files and URLs. -->
<clickhouse>
  <users>
    <reader>
      <password from_env="READER_PASSWORD"/>
      <networks><ip>::/0</ip></networks>
      <profile>default</profile>
      <grants>
        <query>GRANT SELECT ON fleet.*</query>
      </grants>
    </reader>
  </users>
</clickhouse>
