import { Failure } from '../../runtime/errors.ts'

export const STATUSES = {
  malformed: 400,
  bad_robot_id: 400,
  wrong_key: 403,
  revoked: 403,
  not_found: 404,
  wrong_method: 405,
  name_taken: 409,
  too_large: 413,
  too_many: 429,
  unavailable: 503,
} as const

/** Why a request gets no credentials. The message goes to whoever asked, and never quotes the request. */
export class Refusal extends Failure {
  readonly reason: keyof typeof STATUSES

  constructor(reason: keyof typeof STATUSES, message: string) {
    super(message)
    this.reason = reason
  }
}
