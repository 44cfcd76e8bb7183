/** A script that the Agent killed for running too long has failed: `timeout` is for an outcome that is not known. */
const STATUSES = new Map([
  ['file created', 'accepted'],
  ['to be started', 'accepted'],
  ['running', 'running'],
  ['finished', 'succeeded'],
  ['aborted', 'failed'],
  ['unable to create file', 'failed'],
])

/** An `execution_status` as a command's status. An unknown one stays as it is. */
export function scriptStatus(executionStatus: string): string {
  return STATUSES.get(executionStatus.toLowerCase()) ?? executionStatus
}
