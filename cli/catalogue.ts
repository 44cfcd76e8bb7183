/** Each command's summary. Its code is `commands/<name>.ts`, which is loaded only when it runs. */
export const catalogue: Readonly<Record<string, string>> = {
  dev: 'Start Mosquitto, Kafka, ClickHouse and every stage on this machine',
  simulate: 'Publish the messages of a simulated fleet',

  run: 'Migrate, then run every stage against your own servers',
  migrate: 'Create or upgrade topics and tables',
  bridge: 'Copy MQTT messages into Kafka',
  process: 'Decode and de-duplicate raw messages',
  sink: 'Write decoded rows to ClickHouse',

  status: "Show each stage's members and lag, dead letters and sizes",
  console: 'Serve a web page of the pipeline and the fleet',
  query: 'Run SQL in ClickHouse',
  labels: 'Give robots a site, a customer or other labels, from a CSV file',
  audit: 'Account for every raw message, and list what is missing',
  tail: 'Print a Kafka topic as JSON lines',
  decode: 'Show the rows or the rejection for one payload, with no server',

  replay: 'Decode raw messages again, in place or into a copy',
  'dead-letters': 'List messages that could not be stored, or try them again',
  send: 'Send a command to a robot, and follow its answers',
  enroll: 'Give ORO robots their broker credentials, and wake their modules',
  reconcile: 'Ask robots about the tasks whose reports may be missing',
}
