import { Refusal } from './refusal.ts'

const MAX_ID_BYTES = 255

/** Wildcards and levels; what Mosquitto 2.1 substitutes in an ACL; and what MQTT forbids, or C would cut the id at. */
const UNSAFE = /[+#/]|%[cu]|[\p{Cc}\p{Cs}\p{Noncharacter_Code_Point}]/u

/** The id becomes a level of an ACL's topic, so it must stand for itself there. */
export function checkRobotId(id: unknown): string {
  const text = Number.isSafeInteger(id) ? String(id) : id
  if (typeof text !== 'string' || text === '') throw new Refusal('bad_robot_id', 'A robot id is needed, as text.')
  if (Buffer.byteLength(text) > MAX_ID_BYTES || UNSAFE.test(text)) {
    const rule = `at most ${MAX_ID_BYTES} bytes, and no +, #, /, %c, %u or control character`
    throw new Refusal('bad_robot_id', `A robot id has ${rule}.`)
  }
  return text
}
