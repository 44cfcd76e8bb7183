import { once } from 'node:events'
import { type AddressInfo, connect, createServer, type Socket } from 'node:net'

/** Sees each chunk on its way, and returns what to pass on. To pass on less than all breaks the connection. */
export type Meddler = (chunk: Buffer) => Buffer

/** A TCP proxy to a server on loopback, whose connections a test can break. */
export async function startProxy(serverUrl: string) {
  const port = Number(new URL(serverUrl).port)
  const sockets = new Set<Socket>()
  const relay = (from: Socket, to: Socket, direction: 'toServer' | 'toClient') => {
    sockets.add(from)
    from.on('error', () => {})
    from.on('close', () => sockets.delete(from) && to.destroySoon())
    to.on('drain', () => from.resume())
    from.on('data', (chunk) => {
      // A destroyed socket still hands out what it had buffered, which would join the stream behind the cut.
      if (from.destroyed) return
      const passed = proxy[direction]?.(chunk) ?? chunk
      if (!to.write(passed)) from.pause()
      if (passed.length === chunk.length) return
      proxy.cuts++
      from.destroy()
    })
  }
  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ port, host: '127.0.0.1', noDelay: true })
    proxy.connections++
    relay(client, upstream, 'toServer')
    relay(upstream, client, 'toClient')
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const proxy = {
    /** The server's URL, by way of the proxy. */
    url: Object.assign(new URL(serverUrl), { port: (server.address() as AddressInfo).port }).href,
    connections: 0,
    /** Connections that a meddler broke. */
    cuts: 0,
    toServer: undefined as Meddler | undefined,
    toClient: undefined as Meddler | undefined,
    /** Breaks every connection, and says whether there was one. */
    cut() {
      const any = sockets.size > 0
      for (const socket of sockets) socket.destroy()
      return any
    },
    stop() {
      server.close()
      proxy.cut()
    },
  }
  return proxy
}
