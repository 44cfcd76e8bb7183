import { existsSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, join, resolve } from 'node:path'
import protobuf, { type Namespace, type Root, type Type } from 'protobufjs'
import { messageOf } from '../../runtime/errors.ts'
import { readText } from './source.ts'

/** It holds `google/protobuf/descriptor.proto`, which files with custom options import. */
const BUNDLED = dirname(createRequire(import.meta.url).resolve('protobufjs/package.json'))

function foldersAbove(file: string): string[] {
  const folder = dirname(file)
  return folder === file ? [] : [folder, ...foldersAbove(folder)]
}

/** Like `Root.load`, which cannot search for an import or read a file with a byte order mark. */
function addFile(root: Root, file: string, home: string, added: Set<string>): void {
  if (added.has(file)) return
  added.add(file)
  const wellKnown = protobuf.common.get(file)
  if (wellKnown) {
    root.addJSON(wellKnown.nested ?? {})
    return
  }
  let imports: string[]
  try {
    imports = protobuf.parse(readText(file), root, { keepCase: true }).imports ?? []
  } catch (error) {
    throw new Error(`${file} cannot be read: ${messageOf(error)}`)
  }
  for (const name of imports) {
    // protoc looks from the root of the tree, which is some folder above the file.
    const places = [...foldersAbove(file), home, BUNDLED].map((folder) => join(folder, name))
    const found = protobuf.common.get(name) ? name : places.find((place) => existsSync(place))
    if (!found) throw new Error(`${file} imports ${name}, which is neither beside it nor under a folder above it`)
    addFile(root, found, home, added)
  }
}

function typesIn({ nestedArray }: Namespace): Type[] {
  return nestedArray.flatMap((item) => [
    ...(item instanceof protobuf.Type ? [item] : []),
    ...(item instanceof protobuf.Namespace && item.name !== 'google' ? typesIn(item) : []),
  ])
}

/** `file` counts from the folder `home`. Throws an error that says what is wrong. */
export function loadMessageType(home: string, { file, type }: { file: string; type: string }): Type {
  const root = new protobuf.Root()
  addFile(root, resolve(home, file.replaceAll('\\', '/')), home, new Set())
  root.resolveAll()
  const types = typesIn(root)
  const exact = types.find(({ fullName }) => fullName === type || fullName === `.${type}`)
  const [only, another] = exact ? [exact] : types.filter(({ name }) => name === type)
  if (only && !another) return only
  const names = types.map(({ fullName }) => fullName.slice(1)).join(', ')
  throw new Error(`${file} has no one message ${type}; it has ${names || 'none'}`)
}
