/** Why a message or a row became a dead letter. */
export const REJECT_REASONS = {
  malformed_protobuf: 'The payload is not the protobuf message that its topic carries.',
  malformed_json: 'The payload is not a JSON object.',
  malformed_text: 'The payload does not follow the text format of its topic.',
  invalid_utf8: 'Text in the payload is not UTF-8.',
  invalid_field: 'A required field is missing, or a field has an impossible value.',
  device_mismatch: 'The payload names another device than the topic does.',
  unknown_device: 'Neither the payload nor its topic names a device. An alias in the mappings file can name it.',
  too_deep: 'The payload is nested past the limit.',
  too_large: 'The payload, or what it expands to, is past a size limit.',
  invalid_record: 'Another program wrote a record that does not belong in its Kafka topic.',
  decoder_failed: 'A decoder threw an error. This is a bug in fleetstream.',
  refused_by_clickhouse: 'ClickHouse refused the decoded row.',
} as const
export type RejectReason = keyof typeof REJECT_REASONS

/** Why a well-formed message yields no row. */
export const IGNORE_REASONS = {
  retained_erased: 'An empty payload that erases a retained message.',
  no_data: 'The message holds nothing to store, such as an empty list of poses.',
} as const
export type IgnoreReason = keyof typeof IGNORE_REASONS
