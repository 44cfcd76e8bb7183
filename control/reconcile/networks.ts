import { lookup } from 'node:dns'
import { BlockList, isIP, type LookupFunction } from 'node:net'
import { list, text } from '../../runtime/parsers.ts'
import type { Parser } from '../../runtime/settings.ts'

function familyOf(address: string): 'ipv4' | 'ipv6' {
  return isIP(address) === 6 ? 'ipv6' : 'ipv4'
}

/** The addresses that may be asked. */
export class Networks {
  readonly #allowed: BlockList

  constructor(allowed: BlockList) {
    this.#allowed = allowed
  }

  /**
   * How to resolve this URL's host. Throws when it is an address outside the networks. A name is checked as the
   * connection resolves it, so that it cannot give one address to the check and another to the request.
   */
  lookupFor({ hostname }: URL): LookupFunction {
    const refusal = new Error(`${hostname} is outside RECONCILE_NETWORKS`)
    const literal = hostname.replace(/^\[(.*)\]$/, '$1')
    if (isIP(literal) && !this.#holds(literal)) throw refusal
    return (name, options, done) =>
      lookup(name, { ...options, all: true }, (error, found) => {
        const allowed = error ? [] : found.filter(({ address }) => this.#holds(address))
        if (!allowed[0]) done(error ?? refusal, [])
        else done(null, options.all ? allowed : allowed[0].address, allowed[0].family)
      })
  }

  #holds(address: string): boolean {
    return this.#allowed.check(address, familyOf(address))
  }
}

export const networks: Parser<Networks> = (value) => {
  const allowed = new BlockList()
  for (const network of list(text)(value)) {
    const [, address = '', bits] = /^([^/]*)(?:\/(\d+))?$/.exec(network) ?? []
    const mostBits = familyOf(address) === 'ipv6' ? 128 : 32
    const prefix = Number(bits ?? mostBits)
    if (!isIP(address) || prefix > mostBits) throw new Error('must be addresses or networks such as 10.20.0.0/16')
    allowed.addSubnet(address, prefix, familyOf(address))
  }
  return new Networks(allowed)
}
