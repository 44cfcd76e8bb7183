import { list, matching } from '../parsers.ts'
import { type SettingValues, setting } from '../settings.ts'

export const kafkaSettings = {
  KAFKA_BROKERS: setting(
    'Kafka brokers to start from.',
    list(matching(/^[\w.-]+:\d{1,5}$/, 'a comma-separated list of host:port')),
    'localhost:9092',
  ),
  TOPIC_PREFIX: setting(
    'Starts the name of every Kafka topic and consumer group.',
    matching(/^[A-Za-z0-9][\w.-]{0,199}$/, 'letters, digits, dots, dashes and underscores'),
    'fleet',
  ),
}
export type KafkaSettings = SettingValues<typeof kafkaSettings>
