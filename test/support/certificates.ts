import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { systemProgram } from '../../compose/launcher/packages.ts'
import { runTool } from './tools.ts'

export const KEY_PASSWORD = 'key-S3CRET'

/**
 * Makes NAME.crt and NAME.key for `ca` and `stranger` (both self-signed), and, signed by `ca`, for `server`
 * (127.0.0.1), `misnamed`, `expired` and `client`. `locked.key` is the client's key under a password.
 */
export async function makeCertificates() {
  const dir = await mkdtemp(join(tmpdir(), 'fleetstream-certificates-'))
  const path = (name: string) => join(dir, name)
  const program = await systemProgram('openssl')
  const openssl = (words: string, files: Record<string, string>) =>
    runTool(program, [
      ...words.split(' '),
      ...Object.entries(files).flatMap(([flag, name]) => [`-${flag}`, path(name)]),
    ])
  const write = async (name: string, content: string) => {
    await writeFile(path(name), content)
    return path(name)
  }
  const newKey = '-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'
  for (const name of ['ca', 'stranger']) {
    await openssl(`req -x509 ${newKey} -days 2 -subj /CN=${name}`, { keyout: `${name}.key`, out: `${name}.crt` })
  }
  for (const name of ['expired', 'server', 'misnamed', 'client']) {
    await write('names', `subjectAltName=${name === 'misnamed' ? 'DNS:other.invalid' : 'IP:127.0.0.1'}`)
    await openssl(`req ${newKey} -subj /CN=${name}`, { keyout: `${name}.key`, out: 'request' })
    const files = { in: 'request', CA: 'ca.crt', CAkey: 'ca.key', extfile: 'names', out: `${name}.crt` }
    await openssl(`x509 -req -CAcreateserial -days ${name === 'expired' ? 0 : 2}`, files)
  }
  await openssl(`pkey -aes256 -passout pass:${KEY_PASSWORD}`, { in: 'client.key', out: 'locked.key' })
  const read = (name: string) => readFile(path(name), 'utf8')
  return {
    path,
    read,
    write,
    pair: async (name: string) => ({ cert: await read(`${name}.crt`), key: await read(`${name}.key`) }),
    remove: () => rm(dir, { recursive: true, force: true }),
  }
}

export type Certificates = Awaited<ReturnType<typeof makeCertificates>>
