/** Past this, an equal key is more likely a counter that came round again, whose command was lost. */
const LATEST_ANSWER = 'INTERVAL 1 DAY'

/**
 * Gives an id to the rows whose message holds none. Such a command is named after its own row. Such an answer takes
 * the id of the latest earlier command that it can belong to, or else stands alone. `stored` selects with `version`.
 */
export function withCommandIds(stored: string, columns: readonly string[]): string {
  const select = (id: string, prefix = ''): string =>
    `SELECT ${columns.map((name) => `${name === 'command_id' ? id : prefix + name} AS ${name}`).join(', ')}`
  const isUnnamed = "command_id = '' AND (notEmpty(reply_keys) OR reply_to != '')"
  const isAnswered = `sent.own_id != '' AND answer.received_at <= sent.sent_at + ${LATEST_ANSWER}`
  // `version` falls with each arrival.
  return `WITH named AS (
  SELECT * EXCEPT command_id, if(${isUnnamed}, concat(command_type, ':', lower(hex(event_id))), command_id) AS own_id
  FROM (${stored})
)
${select('own_id')} FROM named WHERE reply_to = ''
UNION ALL
${select(`if(${isAnswered}, sent.own_id, answer.own_id)`, 'answer.')}
FROM (SELECT * FROM named WHERE reply_to != '') AS answer
ASOF LEFT JOIN (
  SELECT device_key, arrayJoin(reply_keys) AS reply_key, version, own_id, received_at AS sent_at FROM named
) AS sent ON answer.device_key = sent.device_key AND answer.reply_to = sent.reply_key AND answer.version <= sent.version`
}
