/** Any payload but a map, image or text file. Decoded, a list of empty messages takes some hundred times as much. */
export const MAX_MESSAGE_BYTES = 2 * 1024 * 1024

/** The beams of all lasers in one message. Five bytes can claim four billion. */
export const MAX_BEAMS = 100_000

/** A text file's excerpt after inflating. */
export const MAX_TEXT_FILE_BYTES = 4 * 1024 * 1024

/** A rosout message after inflating. Robots cut it at 2,000 characters. */
export const MAX_LOG_BYTES = 64 * 1024

/** A name that every row of its message repeats, such as the source of key/values. */
export const MAX_NAME_LENGTH = 1024
