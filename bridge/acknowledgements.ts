import type { IPublishPacket, IStream } from 'mqtt'

/** A PUBACK with no reason code, which is valid in MQTT 3.1.1 and 5. The packet id fills the low half. */
const PUBACK = 0x40020000
/** QoS 2 comes only from a subscription that another program left in the session. MQTT.js ends the exchange. */
const PUBREC = 0x50020000

/** The PUBACKs that are owed for one batch, in arrival order. */
export class Acknowledgements {
  #connection: IStream | undefined
  #packets: number[] = []

  owe(connection: IStream, { qos, messageId = 0 }: IPublishPacket): void {
    // On a new connection an old id may mean another message, and the broker sends the old ones again.
    if (connection !== this.#connection) this.#packets = []
    this.#connection = connection
    this.#packets.push((qos === 2 ? PUBREC : PUBACK) + messageId)
  }

  /** Straight to the socket: MQTT.js would queue them while offline, and send them on the next connection. */
  send(): void {
    if (!this.#connection?.writable) return
    const bytes = Buffer.allocUnsafe(4 * this.#packets.length)
    let at = 0
    for (const packet of this.#packets) at = bytes.writeUInt32BE(packet, at)
    this.#connection.write(bytes)
  }
}
