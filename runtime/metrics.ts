import { Counter, Gauge, Histogram, Registry } from 'prom-client'

export const registry = new Registry()

/** Add to it once a batch, not once a message. */
export function counter<Label extends string = never>(
  name: string,
  help: string,
  labelNames: Label[] = [],
): Counter<Label> {
  return new Counter({ name: `fleetstream_${name}_total`, help, labelNames, registers: [registry] })
}

export function gauge<Label extends string = never>(
  name: string,
  help: string,
  labelNames: Label[] = [],
): Gauge<Label> {
  return new Gauge({ name: `fleetstream_${name}`, help, labelNames, registers: [registry] })
}

export function histogram(name: string, help: string, buckets: number[]): Histogram {
  return new Histogram({ name: `fleetstream_${name}`, help, buckets, registers: [registry] })
}
