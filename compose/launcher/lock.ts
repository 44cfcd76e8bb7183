import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { rm } from 'node:fs/promises'
import { connect, createServer, type NetConnectOpts } from 'node:net'

export interface Lock {
  release(): void
}

/** Whether something accepts connections there. */
export async function accepts(address: NetConnectOpts): Promise<boolean> {
  const socket = connect(address)
  try {
    await once(socket, 'connect')
    return true
  } catch {
    return false
  } finally {
    socket.destroy()
  }
}

/**
 * Takes a machine-wide lock, or returns nothing when it is held. The lock is a listening socket, so it ends with its
 * process, however that dies.
 */
export async function tryLock(name: string): Promise<Lock | undefined> {
  const id = `fleetstream-${createHash('sha256').update(name).digest('hex').slice(0, 32)}`
  // Only Linux has sockets without a file. Elsewhere a dead holder leaves its file behind.
  const path = process.platform === 'linux' ? `\0${id}` : `/tmp/${id}`
  if (process.platform !== 'linux' && !(await accepts({ path }))) await rm(path, { force: true })
  const server = createServer((socket) => socket.destroy()).unref()
  try {
    await once(server.listen({ path, exclusive: true }), 'listening')
    return { release: () => void server.close() }
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EADDRINUSE') return undefined
    throw error
  }
}
