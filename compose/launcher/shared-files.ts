import { readFileSync } from 'node:fs'
import { parseEnv } from 'node:util'

/** The text of a file in `compose/`, where the settings that all ways of running share are kept. */
export function sharedFile(name: string): string {
  return readFileSync(new URL(`../${name}`, import.meta.url), 'utf8')
}

export const versions = parseEnv(sharedFile('versions.env')) as Record<
  'KAFKA_VERSION' | 'SLF4J_VERSION' | 'CHDB_VERSION',
  string
>
