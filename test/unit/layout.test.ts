import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'

const MAY_IMPORT = {
  proto: [],
  runtime: [],
  compose: ['runtime'],
  bridge: ['proto', 'runtime'],
  processors: ['proto', 'runtime'],
  sinks: ['proto', 'runtime'],
  control: ['proto', 'runtime'],
  simulator: ['proto', 'runtime'],
  history: ['proto', 'runtime', 'processors', 'sinks'],
}

function importsOf(folder: string) {
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.ts'))
  return files.flatMap((name) => {
    const file = join(folder, name)
    return [...readFileSync(file, 'utf8').matchAll(/(?:from |import\(|require\()'([^']+)'/g)].map(([, target]) => {
      const local = target.startsWith('.')
      return { file, local, root: (local ? join(dirname(file), target) : target).split('/')[0] }
    })
  })
}

test.each(Object.entries(MAY_IMPORT))('%s imports no folder but %j', (folder, allowed) => {
  const imports = importsOf(folder)
  expect(imports.length).toBeGreaterThan(0)
  expect(imports.filter(({ local, root }) => local && ![folder, ...allowed].includes(root))).toEqual([])
})

test('only runtime imports the Kafka client, and nothing that handles history imports the MQTT client', () => {
  const users = (name: string) =>
    [...Object.keys(MAY_IMPORT), 'cli'].filter((folder) => importsOf(folder).some(({ root }) => root === name))
  expect(users('kafkajs')).toEqual(['runtime'])
  expect(users('mqtt').filter((folder) => ['processors', 'sinks', 'history'].includes(folder))).toEqual([])
})
