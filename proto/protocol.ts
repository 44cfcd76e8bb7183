export interface Device {
  readonly protocol: string
  readonly region: string
  readonly tenant_id: string
  readonly device_id: string
}

/** What an MQTT topic says. A topic that names no device has an empty `device_id`. */
export interface Address extends Device {
  /** The rest of the topic. Keep ids out of it: the last arrival is remembered per device and channel. */
  readonly channel: string
}

/** Returns the payload without its secrets: the same buffer when there was none. */
export type Masker = (payload: Buffer) => Buffer

/** What the bridge needs to know of a protocol. Its answers are cached per topic. */
export interface ProtocolContract {
  readonly name: string
  /** The MQTT filters that cover it. */
  readonly filters: readonly string[]
  /** Undefined for a topic of another protocol. */
  address(topic: string): Address | undefined
  /** Undefined for a topic that cannot hold a secret. */
  maskerFor(address: Address, topic: string): Masker | undefined
  /** For a protocol whose robots can be set to publish on a stray topic. */
  readonly maskStray?: Masker
}

/** What stands in the place of a secret. */
export const MASK = '***'

/** Topic levels cannot hold a slash, so the key is unambiguous. */
export function deviceKey({ protocol, region, tenant_id, device_id }: Device): string {
  return device_id === '' ? '' : `${protocol}/${region}/${tenant_id}/${device_id}`
}

/** The inverse of `deviceKey`. */
export function deviceOfKey(key: string): Device {
  const [protocol = '', region = '', tenant_id = '', device_id = ''] = key.split('/')
  return { protocol, region, tenant_id, device_id }
}

/** The first of the protocols that claims the topic. */
export function locate<Protocol extends ProtocolContract>(
  protocols: readonly Protocol[],
  topic: string,
): { protocol: Protocol; address: Address } | undefined {
  for (const protocol of protocols) {
    const address = protocol.address(topic)
    if (address) return { protocol, address }
  }
  return undefined
}

/** Whether no protocol finds both a device and a kind of message in the topic. */
export function isStray(address: Address | undefined): boolean {
  return !address?.device_id || address.channel === ''
}

/** One masker that applies each of these. */
export function inTurn(maskers: readonly (Masker | undefined)[]): Masker | undefined {
  const given = maskers.filter((masker) => masker !== undefined)
  return given.length > 1 ? (payload) => given.reduce((masked, masker) => masker(masked), payload) : given[0]
}

/** A masker that threw would stop its stage at the same message after every restart. So that payload is replaced whole. */
export function failSafe(masker: Masker | undefined): Masker | undefined {
  if (!masker) return undefined
  return (payload) => {
    try {
      return masker(payload)
    } catch {
      return Buffer.from(MASK)
    }
  }
}

/** All the masking that a topic needs. */
export function maskerOf(protocols: readonly ProtocolContract[], topic: string): Masker | undefined {
  const found = locate(protocols, topic)
  const own = found?.protocol.maskerFor(found.address, topic)
  return failSafe(isStray(found?.address) ? inTurn([own, ...protocols.map(({ maskStray }) => maskStray)]) : own)
}
