import { digest, isOneOf } from './keys.ts'
import { Refusal } from './refusal.ts'
import { MinuteTally } from './tally.ts'

const WRONG_KEYS_A_MINUTE = 20

function tooMany(what: string): Refusal {
  return new Refusal('too_many', `Too many ${what} from this address. Try again in a minute.`)
}

/** Limits each address's requests, and its guesses at a key. */
export class Gate {
  readonly #limit: number
  readonly #requests = new MinuteTally()
  readonly #guesses = new MinuteTally()
  readonly #repeats = new MinuteTally()

  constructor(requestsAMinute: number) {
    this.#limit = requestsAMinute
  }

  enter(address: string): void {
    if (this.#requests.add(address) > this.#limit) throw tooMany('requests')
  }

  /** Only different wrong keys close the gate, so that a robot with a stale key does not lock out its whole site. */
  checkKey(address: string, given: unknown, keys: readonly string[]): void {
    if (this.#guesses.get(address) >= WRONG_KEYS_A_MINUTE) throw tooMany('wrong keys')
    const key = typeof given === 'string' ? given : ''
    if (isOneOf(key, keys)) return
    const tries = this.#repeats.add(`${address} ${digest(key).toString('base64')}`)
    if (tries === 1) this.#guesses.add(address)
    throw tries > WRONG_KEYS_A_MINUTE ? tooMany('wrong keys') : new Refusal('wrong_key', 'The key is missing or wrong.')
  }
}
