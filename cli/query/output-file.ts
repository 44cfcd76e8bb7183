import { open, realpath, rename, rm, stat } from 'node:fs/promises'
import type { Writable } from 'node:stream'
import { Failure } from '../../runtime/errors.ts'

/** Gives the file its name only when `write` has succeeded, so that a failure leaves what was there before. */
export async function writeWhole(path: string, write: (file: Writable) => Promise<void>): Promise<void> {
  const present = await stat(path).catch(() => undefined)
  // A pipe or a device cannot be replaced.
  const isReplaced = present?.isFile() ?? true
  const target = present?.isFile() ? await realpath(path) : path
  const written = isReplaced ? `${target}.${process.pid}.part` : target
  try {
    const file = await open(written, 'w', present?.mode)
    await write(file.createWriteStream()).finally(() => file.close())
    if (isReplaced) await rename(written, target)
  } catch (error) {
    if (isReplaced) await rm(written, { force: true }).catch(() => {})
    const { syscall, message } = error as NodeJS.ErrnoException
    throw syscall ? new Failure(`Cannot write ${path}: ${message.split(',')[0]}`) : error
  }
}
