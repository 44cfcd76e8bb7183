// Writes the reference pages into the given folder.
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { mqttTopicsPage } from './mqtt-topics.ts'
import { settingsPage } from './settings.ts'
import { tablesPage } from './tables.ts'

const pages = { 'tables.md': tablesPage(), 'mqtt-topics.md': mqttTopicsPage(), 'settings.md': await settingsPage() }
for (const [name, text] of Object.entries(pages)) await writeFile(join(process.argv[2] ?? 'docs', name), text)
