/** A wrong setting or argument. It is shown as one sentence, and the process exits with 2. */
export class UsageError extends Error {}

/** A failure with a known cause. It is shown as one sentence, and the process exits with 1. */
export class Failure extends Error {}

export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error)
  // Node reports a refused connection to a name with several addresses as an AggregateError with no message.
  return error instanceof AggregateError && error.message === '' ? messageOf(error.errors[0]) : error.message
}
