import type { IStream } from 'mqtt'

/** A PUBACK with no reason code, which is valid in MQTT 3.1.1 and 5. The packet id fills the low half. */
const PUBACK = 0x40020000

/** The PUBACKs that are owed for one batch, in arrival order. */
export class Acknowledgements {
  #connection: IStream | undefined
  #packetIds: number[] = []

  owe(connection: IStream, packetId: number): void {
    // On a new connection an old id may mean another message, and the broker sends the old ones again.
    if (connection !== this.#connection) this.#packetIds = []
    this.#connection = connection
    this.#packetIds.push(packetId)
  }

  /** Straight to the socket: MQTT.js would queue them while offline, and send them on the next connection. */
  send(): void {
    if (!this.#connection?.writable) return
    const packets = Buffer.allocUnsafe(4 * this.#packetIds.length)
    for (const [index, packetId] of this.#packetIds.entries()) packets.writeUInt32BE(PUBACK + packetId, 4 * index)
    this.#connection.write(packets)
  }
}
