import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect, onTestFinished } from 'vitest'

const ROOT = fileURLToPath(new URL('../..', import.meta.url))

/** A copy of the built program that a test may turn into a later release. */
export function laterRelease() {
  const folder = mkdtempSync(join(tmpdir(), 'fleetstream-release-'))
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }))
  for (const name of ['dist', 'package.json']) cpSync(join(ROOT, name), join(folder, name), { recursive: true })
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'))
  return {
    main: join(folder, 'dist/cli/main.js'),
    replace(path: string, text: string, replacement: string) {
      const file = join(folder, 'dist', path)
      expect(readFileSync(file, 'utf8')).toContain(text)
      writeFileSync(file, readFileSync(file, 'utf8').replace(text, replacement))
    },
    addMigration(name: string, sql: string) {
      const migrations = join(folder, 'dist/sinks/migrations')
      const number = `${readdirSync(migrations).length + 1}`.padStart(4, '0')
      writeFileSync(join(migrations, `${number}-${name}.sql`), sql)
    },
  }
}
