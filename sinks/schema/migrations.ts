import { readdirSync, readFileSync } from 'node:fs'

export interface Migration {
  readonly number: number
  readonly name: string
  /** Each can be run again without harm, so a migration may be interrupted, or run twice at once. */
  readonly statements: readonly string[]
}

const FOLDER = new URL('../migrations/', import.meta.url)

/** The files in `migrations/`, in order. A released one never changes. */
export function readMigrations(): Migration[] {
  return readdirSync(FOLDER)
    .filter((file) => file.endsWith('.sql'))
    .sort()
    .map((file) => ({
      number: Number.parseInt(file, 10),
      name: file.replace(/\.sql$/, ''),
      statements: readFileSync(new URL(file, FOLDER), 'utf8')
        .split(/;\s*\n/)
        .filter((statement) => statement.trim() !== ''),
    }))
}
