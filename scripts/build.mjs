// Compiles the source into dist/ and puts the files that it reads at run time beside it.
import { spawnSync } from 'node:child_process'
import { chmodSync, cpSync, existsSync, readFileSync, rmSync } from 'node:fs'

rmSync('dist', { recursive: true, force: true })
const { status } = spawnSync(process.execPath, ['node_modules/typescript/bin/tsc'], { stdio: 'inherit' })
if (status !== 0) process.exit(1)

const { include } = JSON.parse(readFileSync('tsconfig.json', 'utf8'))
for (const folder of include.filter((name) => existsSync(name))) {
  cpSync(folder, `dist/${folder}`, { recursive: true, filter: (path) => !/\.(ts|md)$/.test(path) })
}
chmodSync('dist/cli/main.js', 0o755)
