import { once } from 'node:events'
import { readdirSync, readFileSync } from 'node:fs'
import { createServer, type IncomingMessage } from 'node:http'
import type { AddressInfo } from 'node:net'
import { extname } from 'node:path'
import { Failure, messageOf } from '../runtime/errors.ts'
import { aborted } from '../runtime/shutdown.ts'
import type { Answerer } from './answerer.ts'

const PAGE = new URL('./page/', import.meta.url)
const TYPES: Record<string, string> = { '.html': 'text/html', '.css': 'text/css', '.js': 'text/javascript' }

/** Any other name means that a foreign site has pointed its DNS at this machine. The port may be a tunnel's. */
const OWN_HOST = /^(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/i

const HEADERS = {
  'cache-control': 'no-store',
  'content-security-policy': "default-src 'self'; img-src data:; frame-ancestors 'none'; base-uri 'none'",
  'cross-origin-resource-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
}

type Reply = [status: number, type: string, body: string | Buffer]

function pageFiles(): Map<string, Reply> {
  const files = new Map<string, Reply>()
  for (const name of readdirSync(PAGE)) {
    const type = TYPES[extname(name)]
    if (type) files.set(name === 'index.html' ? '/' : `/${name}`, [200, type, readFileSync(new URL(name, PAGE))])
  }
  return files
}

async function reply(request: IncomingMessage, files: Map<string, Reply>, answerer: Answerer): Promise<Reply> {
  if (!OWN_HOST.test(request.headers.host ?? '')) return [403, 'text/plain', 'Open the console as localhost.']
  if (request.method !== 'GET' && request.method !== 'HEAD') return [405, 'text/plain', 'The console is read-only.']
  const { pathname, searchParams } = new URL(`http://localhost${request.url}`)
  if (!pathname.startsWith('/api/')) return files.get(pathname) ?? [404, 'text/plain', 'Not found.']
  if (request.headers['sec-fetch-site'] === 'cross-site') return [403, 'text/plain', 'Only the page may ask.']
  const answer = answerer.answer(pathname.slice('/api/'.length), searchParams)
  return answer ? [200, 'application/json', await answer] : [404, 'text/plain', 'No such query.']
}

/** Serves the page on loopback until `signal` aborts. */
export async function serveConsole(answerer: Answerer, port: number, signal: AbortSignal): Promise<void> {
  const files = pageFiles()
  const server = createServer(async (request, response) => {
    const [status, type, body] = await reply(request, files, answerer).catch(
      (error: unknown): Reply => [503, 'text/plain', messageOf(error)],
    )
    response.writeHead(status, { ...HEADERS, 'content-type': `${type}; charset=utf-8` }).end(body)
  })
  await once(server.listen(port, '127.0.0.1'), 'listening').catch((error: unknown) => {
    throw new Failure(`CONSOLE_PORT ${port} cannot be used: ${messageOf(error)}`)
  })
  console.log(`The console is at http://localhost:${(server.address() as AddressInfo).port}`)
  await aborted(signal)
  server.close().closeAllConnections()
}
