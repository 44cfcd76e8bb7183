// Programs from Maven, PyPI and Debian, fetched into the cache by the usual clients, so that the user's mirrors apply.
import { mkdir, readdir, writeFile } from 'node:fs/promises'
import { machine } from 'node:os'
import { delimiter, join } from 'node:path'
import { Failure } from '../../runtime/errors.ts'
import { cached, type Download } from './cache.ts'
import { findProgram, type Python, requireJava, requireMaven, requirePip } from './prerequisites.ts'
import type { Program } from './tether.ts'

const COPY_DEPENDENCIES = 'org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy-dependencies'

type Artifact = [group: string, name: string, version: string]

/** Java, with these artifacts and their dependencies on its class path. */
export async function javaWith(title: string, artifacts: Artifact[]): Promise<Program> {
  const command = await requireJava()
  const dependencies = artifacts.map(
    ([group, name, version]) =>
      `<dependency><groupId>${group}</groupId><artifactId>${name}</artifactId><version>${version}</version></dependency>`,
  )
  const pom = `<project><modelVersion>4.0.0</modelVersion>
    <groupId>fleetstream</groupId><artifactId>download</artifactId><version>0</version>
    <dependencies>${dependencies.join('')}</dependencies></project>`
  const folder = await cached({
    key: artifacts.map(([, name, version]) => `${name}-${version}`).join('+'),
    title,
    check: () => requireMaven(title),
    async fetch({ target, scratch, run }) {
      await writeFile(join(scratch, 'pom.xml'), pom)
      const folders = [`-Dmaven.repo.local=${join(scratch, 'repository')}`, `-DoutputDirectory=${target}`]
      await run(requireMaven(title), '--batch-mode', '--quiet', '--strict-checksums', ...folders, COPY_DEPENDENCIES)
    },
  })
  return { command, args: ['-cp', join(folder, '*')], env: {} }
}

/** This Python, able to import this package. */
export async function pythonWith(
  python: Python,
  title: string,
  name: string,
  version: string,
  ...pipFlags: string[]
): Promise<Program> {
  const folder = await cached({
    key: `${name}-${version}-python3.${python.minor}`,
    title,
    check: () => requirePip(title, python),
    fetch({ target, run }) {
      const flags = ['--no-cache-dir', '--disable-pip-version-check', '--no-input', '--target', target, ...pipFlags]
      return run(python.executable, '-m', 'pip', 'install', ...flags, `${name}==${version}`)
    },
  })
  return { command: python.executable, args: [], env: { PYTHONPATH: folder } }
}

/** The installed program or, when there is none, the one in the distribution's package, unpacked without root. */
export async function systemProgram(name: string, debianPackage: string = name): Promise<Program> {
  const installed = findProgram(name)
  if (installed) return { command: installed, args: [], env: {} }
  const folder = await cached({
    key: `${debianPackage}-deb`,
    title: debianPackage,
    check() {
      if (!findProgram('apt-get')) throw new Failure(`${name} is not on PATH: install the ${debianPackage} package.`)
    },
    fetch: (download) => unpackDebianPackage(debianPackage, download),
  })
  const under = (...paths: string[]): string => paths.map((path) => join(folder, path)).join(delimiter)
  const libraries = `lib/${machine()}-linux-gnu`
  return {
    command: name,
    args: [],
    env: {
      PATH: [under('usr/bin', 'usr/sbin'), process.env.PATH].join(delimiter),
      LD_LIBRARY_PATH: under(`usr/${libraries}`, libraries),
    },
  }
}

async function unpackDebianPackage(name: string, { target, scratch, run }: Download): Promise<void> {
  // Package lists of its own: the system's may be absent or stale, and only root can renew them.
  await mkdir(join(scratch, 'lists/partial'), { recursive: true })
  await writeFile(
    join(scratch, 'apt.conf'),
    `Dir::State::Lists "${scratch}/lists"; Dir::Cache "${scratch}"; Acquire::Languages "none";
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
`,
  )
  const apt = (...args: string[]): Promise<string> => run('apt-get', '--quiet', '--config-file', 'apt.conf', ...args)
  await apt('update')
  const plan = await apt('install', '--simulate', '--no-install-recommends', name)
  await apt('download', ...new Set([name, ...(plan.match(/(?<=^Inst )\S+/gm) ?? [])]))
  for (const file of await readdir(scratch)) {
    if (file.endsWith('.deb')) await run('dpkg-deb', '--extract', file, target)
  }
}
