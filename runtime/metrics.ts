import { Counter, Registry } from 'prom-client'

export const registry = new Registry()

/** Add to it once a batch, not once a message. */
export function counter<Label extends string = never>(
  name: string,
  help: string,
  labelNames: Label[] = [],
): Counter<Label> {
  return new Counter({ name: `fleetstream_${name}_total`, help, labelNames, registers: [registry] })
}
