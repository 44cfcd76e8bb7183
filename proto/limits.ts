const KIB = 1024
const MIB = 1024 * KIB

/** A 16 MiB map, and room for the fields around it. */
export const MAX_PAYLOAD_BYTES = 16 * MIB + 4 * KIB

/** Every row repeats its device's name, so a long topic would multiply. MQTT allows 65,535 bytes. */
export const MAX_TOPIC_LENGTH = 512

/** One decoded row, as Avro. */
export const MAX_ROW_BYTES = 17 * MIB

/** What the topics must accept: the largest row after a container that was almost full. */
export const MAX_KAFKA_BATCH_BYTES = 19 * MIB

/** Rows that one message may yield. */
export const MAX_ROWS_PER_MESSAGE = 50_000

/** How much of its payload a dead letter keeps. */
export const DEAD_LETTER_PAYLOAD_BYTES = 64 * KIB

/** One JSON payload. Parsed, it can take some 25 times as much memory. */
export const MAX_JSON_BYTES = 4 * MIB

/** Objects and arrays within each other, the outermost included. */
export const MAX_JSON_DEPTH = 128
