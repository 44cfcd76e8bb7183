// The rights are read from the manual, so that what it promises is what is tested. Each command is a user.
import { readFileSync } from 'node:fs'
import kafkajs, { type AclEntry } from 'kafkajs'

const rows = readFileSync(new URL('../../docs/security.md', import.meta.url), 'utf8')
  .split('\n')
  .map((line) =>
    line
      .split('|')
      .slice(1, -1)
      .map((cell) => cell.trim()),
  )
const quoted = (cell: string) => [...cell.matchAll(/`(.+?)`/g)].map(([, text]) => text)
const constant = (name: string) => name.replace(/([a-z])-?([A-Z])|-/g, '$1_$2').toUpperCase() as never

export function leastAcls(prefix: string): AclEntry[] {
  const { AclResourceTypes, AclOperationTypes, AclPermissionTypes, ResourcePatternTypes } = kafkajs
  return rows
    .filter(([, resource]) => /^(topic|group|transactional-id)$/.test(resource))
    .flatMap(([commands, resource, names, operations]) =>
      quoted(commands).flatMap((command) =>
        quoted(names).flatMap((name) =>
          operations.split(', ').map((operation) => ({
            principal: `User:${command}`,
            host: '*',
            resourceType: AclResourceTypes[constant(resource)],
            resourceName: name.replace('fleet', prefix).replace('*', ''),
            resourcePatternType: name.endsWith('*') ? ResourcePatternTypes.PREFIXED : ResourcePatternTypes.LITERAL,
            operation: AclOperationTypes[constant(operation)],
            permissionType: AclPermissionTypes.ALLOW,
          })),
        ),
      ),
    )
}

export const COMMAND_USERS = 'migrate bridge process sink tail query status console audit labels send replay'.split(' ')

/** For ClickHouse's users.xml. */
export function leastGrants(password: string) {
  const user = (name: string) => {
    const own = rows.filter((row) => row.length === 2 && quoted(row[0]).includes(name))
    const grants = own.map(([, grant]) => `<query>GRANT ${quoted(grant)[0]}</query>`).join('')
    return (
      grants &&
      `<${name}><password>${password}</password><profile>default</profile><grants>${grants}</grants></${name}>`
    )
  }
  return COMMAND_USERS.map(user).join('')
}

/** The topics in the output of `migrate --print topics`, for a cluster of one broker. */
export function printedTopics(script: string) {
  return script
    .trim()
    .split('\n')
    .map((line) => ({
      topic: /--topic (\S+)/.exec(line)?.[1] ?? '',
      numPartitions: Number(/--partitions (\d+)/.exec(line)?.[1]),
      replicationFactor: Number(/--replication-factor (\d+)/.exec(line)?.[1]),
      configEntries: [...line.matchAll(/--config (\S+)=(\S+)/g)].map(([, name, value]) => ({ name, value })),
    }))
}
