// What the server's fixed queries return. Times are Unix milliseconds.

export interface Robot {
  device_key: string
  device_id: string
  protocol: string
  site: string
  online: boolean | null
  last_seen: number | null
  sw_version: string
  open_tasks: number
}

export interface Frame {
  site: string
  frame: string
  robots: number
}

export interface Trail {
  device_key: string
  device_id: string
  xs: number[]
  ys: number[]
  yaw: number | null
}

export interface Floor {
  x: number
  y: number
  theta: number
  resolution: number
  format_version: number
  png: string
}

export interface Task {
  device_key: string
  device_id: string
  task_id: string
  task_type: string
  status: string
  progress_percent: number | null
  error_msg: string
  needs_reconcile: boolean
  time: number
}

export interface TimelineEntry {
  time: number
  kind: string
  summary: string
}

export interface DeadLetters {
  reason: string
  count: number
  time: number
  topic: string
  detail: string
}

export interface StageState {
  stage: string
  time: number
  /** Kafka records that the stage has passed. Two readings give a rate. */
  done: number
  lagRecords: number
  lagSeconds: number
}

export interface Answers {
  pipeline: StageState[]
  robots: Robot[]
  frames: Frame[]
  trails: Trail[]
  floor: Floor[]
  tasks: Task[]
  timeline: TimelineEntry[]
  'dead-letters': DeadLetters[]
}
