import { randomInt } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:net'
import { Failure } from '../../runtime/errors.ts'
import { tryLock } from './lock.ts'

export const LOOPBACK = '127.0.0.1'

async function isFree(port: number): Promise<boolean> {
  const server = createServer((socket) => socket.destroy())
  try {
    await once(server.listen(port, LOOPBACK), 'listening')
  } catch {
    return false
  }
  await once(server.close(), 'close')
  return true
}

/**
 * A free port that no other fleetstream process picks while this one lives. It lies below the range that the system
 * hands to outgoing connections, so it is still free when its server restarts.
 */
export async function randomPort(): Promise<number> {
  for (let attempt = 0; attempt < 1000; attempt++) {
    const port = randomInt(20_000, 32_000)
    if ((await tryLock(`port ${port}`)) && (await isFree(port))) return port
  }
  throw new Failure(`No port can be opened on ${LOOPBACK}.`)
}

export async function requireFreePorts(server: string, ports: readonly number[]): Promise<void> {
  for (const port of ports) {
    if (await isFree(port)) continue
    throw new Failure(`${server} needs port ${port}, which is in use: stop what listens there, or pass --random-ports.`)
  }
}
