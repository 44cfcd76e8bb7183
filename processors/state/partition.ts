import { arrivalTime } from '../../proto/raw.ts'
import { withReadableTimes } from '../../proto/records/json.ts'
import { taskColumns } from '../../proto/records/task.ts'
import { DeviceState } from './device.ts'
import { arrivalOf, type DeviceEvent, later, MOST_CHARACTERS, type TaskEvent } from './events.ts'
import { type Merge, TaskState } from './task.ts'

export type StateTopic = 'task-state' | 'device-state'

/** Takes a record for a state topic. A null value is a tombstone. */
export type StateWriter = (topic: StateTopic, key: string, value: string | null) => void

export type SkipReason = 'tombstoned' | 'long_task_id' | 'other_partition'

/** Tasks rest as the text of their `merge`, which takes a fraction of the memory of objects. */
interface Device {
  state: DeviceState
  readonly unfinished: Map<string, { merge: string; needsReconcile: boolean }>
  readonly finished: Map<string, { merge: string; updatedAt: number }>
}

/** A device key has four parts; the task id may hold slashes. */
const TASK_KEY = /^((?:[^/]*\/){3}[^/]*)\/(.*)$/s

function stateOf(merge: string | undefined): TaskState {
  return new TaskState(merge === undefined ? undefined : JSON.parse(merge))
}

/** The devices and tasks of one partition, and what has changed since the last `drain`. It does no I/O. */
export class PartitionState {
  readonly #owns: (deviceKey: string) => boolean
  readonly #skipped: (reason: SkipReason) => void
  readonly #devices = new Map<string, Device>()
  readonly #changedDevices = new Set<string>()
  readonly #touched = new Map<string, Map<string, TaskState>>()

  constructor(owns: (deviceKey: string) => boolean, skipped: (reason: SkipReason) => void) {
    this.#owns = owns
    this.#skipped = skipped
  }

  /** Takes a key's last record. False when its device belongs to another partition. Throws on a foreign record. */
  restore(topic: StateTopic, key: string, value: string): boolean {
    const [, deviceKey = key, taskId = ''] = (topic === 'task-state' && TASK_KEY.exec(key)) || []
    const device = this.#device(deviceKey)
    if (device && topic === 'device-state') device.state = DeviceState.parse(value)
    else if (device) {
      const record: { merge: Merge; needs_reconcile: boolean; finished_at: unknown; updated_at: string } =
        JSON.parse(value)
      if (!record.merge.reports.length) throw new Error('a task with no reports')
      const merge = JSON.stringify(record.merge)
      if (record.finished_at === null) device.unfinished.set(taskId, { merge, needsReconcile: record.needs_reconcile })
      else device.finished.set(taskId, { merge, updatedAt: Date.parse(record.updated_at) })
    }
    return device !== undefined
  }

  applyDeviceEvent(event: DeviceEvent): void {
    const device = this.#device(event.device_key)
    if (!device) this.#skipped('other_partition')
    else if (device.state.apply(event)) this.#changedDevices.add(event.device_key)
  }

  applyTaskEvent(event: TaskEvent): void {
    const { device_key, task_id } = event
    const device = this.#device(device_key)
    if (!device || task_id.length > MOST_CHARACTERS) {
      this.#skipped(device ? 'long_task_id' : 'other_partition')
      return
    }
    const touched = this.#touchedOf(device_key)
    const resting = device.unfinished.get(task_id) ?? device.finished.get(task_id)
    if (!resting && !touched.has(task_id) && isHistory(event, device.state.forgottenUntil)) {
      this.#skipped('tombstoned')
      return
    }
    const task = touched.get(task_id) ?? stateOf(resting?.merge)
    touched.set(task_id, task)
    task.apply(event)
  }

  /** Writes each record that has changed, once. */
  drain(write: StateWriter): void {
    for (const [deviceKey, device] of this.#changed(this.#changedDevices)) {
      write('device-state', deviceKey, device.state.serialize())
      const touched = this.#touchedOf(deviceKey)
      for (const [taskId, { merge }] of device.unfinished) if (!touched.has(taskId)) touched.set(taskId, stateOf(merge))
    }
    for (const [deviceKey, device] of this.#changed(this.#touched.keys())) {
      const { interrupted } = device.state
      for (const [taskId, task] of this.#touchedOf(deviceKey)) {
        const columns = task.columns(deviceKey, taskId, interrupted)
        const merge = JSON.stringify(task.merge)
        const [open, ended] = [device.unfinished.get(taskId), device.finished.get(taskId)]
        if (ended?.merge === merge || (open?.merge === merge && open.needsReconcile === columns.needs_reconcile))
          continue
        device[task.isFinished ? 'unfinished' : 'finished'].delete(taskId)
        if (task.isFinished) device.finished.set(taskId, { merge, updatedAt: columns.updated_at })
        else device.unfinished.set(taskId, { merge, needsReconcile: columns.needs_reconcile })
        const shown = JSON.stringify(withReadableTimes(columns, taskColumns))
        write('task-state', `${deviceKey}/${taskId}`, `${shown.slice(0, -1)},"merge":${merge}}`)
      }
    }
    this.#changedDevices.clear()
    this.#touched.clear()
  }

  /** Tombstones the finished tasks whose last report arrived before `cutoff`. Call it right after `drain`. */
  expire(cutoff: number, write: StateWriter): void {
    for (const [deviceKey, { state, finished }] of this.#devices) {
      const before = finished.size
      for (const [taskId, { merge, updatedAt }] of finished) {
        if (updatedAt >= cutoff) continue
        state.forgottenUntil = later(state.forgottenUntil, stateOf(merge).latestArrival)
        finished.delete(taskId)
        write('task-state', `${deviceKey}/${taskId}`, null)
      }
      if (finished.size < before) write('device-state', deviceKey, state.serialize())
    }
  }

  get taskCount(): number {
    return [...this.#devices.values()].reduce((sum, one) => sum + one.unfinished.size + one.finished.size, 0)
  }

  *#changed(deviceKeys: Iterable<string>): Generator<[string, Device]> {
    for (const key of deviceKeys) {
      const device = this.#devices.get(key)
      if (device) yield [key, device]
    }
  }

  #touchedOf(deviceKey: string): Map<string, TaskState> {
    return this.#touched.getOrInsertComputed(deviceKey, () => new Map())
  }

  #device(deviceKey: string): Device | undefined {
    const known = this.#devices.get(deviceKey)
    if (known || !this.#owns(deviceKey)) return known
    const device = { state: new DeviceState(), unfinished: new Map(), finished: new Map() }
    this.#devices.set(deviceKey, device)
    return device
  }
}

/** A replay keeps an event's arrival. A broker's replay of a retained message arrives anew, but keeps its time. */
function isHistory(event: TaskEvent, forgottenUntil: bigint): boolean {
  return arrivalOf(event) <= forgottenUntil || (event.origin === 'retained' && event.ts <= arrivalTime(forgottenUntil))
}
