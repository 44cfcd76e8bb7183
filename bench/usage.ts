import { readFileSync } from 'node:fs'

/** Linux reports CPU time in hundredths of a second, whatever its own tick. */
const TICKS_PER_SECOND = 100

/** User plus system time of all the threads of a process so far. */
export function cpuSeconds(pid: number): number {
  const stat = readFileSync(`/proc/${pid}/stat`, 'utf8')
  // The program's name comes before these fields, and may hold spaces.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ')
  return (Number(fields[11]) + Number(fields[12])) / TICKS_PER_SECOND
}

/** Resident memory in MB: the most that the process has had, or what it has now. */
export function megabytes(pid: number, when: 'peak' | 'now'): number {
  const field = when === 'peak' ? /^VmHWM:\s+(\d+)/m : /^VmRSS:\s+(\d+)/m
  return (Number(field.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) * 1024) / 1e6
}

export function mapValues<From, To>(
  record: Record<string, From>,
  map: (value: From, name: string) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, map(value, name)]))
}

/** Starts to count. The result gives the CPU seconds of each process since then. */
export function cpuMeter(pids: Record<string, number>): () => Record<string, number> {
  const before = mapValues(pids, cpuSeconds)
  return () => mapValues(pids, (pid, name) => cpuSeconds(pid) - (before[name] ?? 0))
}
