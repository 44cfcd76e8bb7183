import { createHash } from 'node:crypto'
import { readdirSync, readFileSync } from 'node:fs'
import { views } from '../views/index.ts'
import { createView } from '../views/view.ts'

export interface Migration {
  readonly number: number
  readonly name: string
  /** Whether releases from before it can no longer write correctly. Its file then starts with `-- breaking`. */
  readonly breaking: boolean
  /** Each can be run again without harm, so a migration may be interrupted, or run twice at once. */
  readonly statements: readonly string[]
}

const FOLDER = new URL('../migrations/', import.meta.url)

/** The files in `migrations/`, in order. A released one never changes. */
export function readMigrations(): Migration[] {
  const files = readdirSync(FOLDER).filter((file) => file.endsWith('.sql'))
  return files.sort().map((file) => {
    const sql = readFileSync(new URL(file, FOLDER), 'utf8')
    return {
      number: Number.parseInt(file, 10),
      name: file.replace(/\.sql$/, ''),
      breaking: sql.startsWith('-- breaking'),
      statements: sql.split(/;\s*\n/).filter((statement) => statement.trim() !== ''),
    }
  })
}

/** The numbered migrations, then the views. Those hold no data, so they are made anew whenever their text changes. */
export function allSteps(): Migration[] {
  const statements = views.map(createView)
  const name = `views-${createHash('sha256').update(statements.join()).digest('hex').slice(0, 16)}`
  return [...readMigrations(), { number: 0, name, breaking: false, statements }]
}
