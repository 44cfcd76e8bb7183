import { column } from '../column.ts'
import { eventTable } from '../table.ts'

export const keyValues = eventTable({
  name: 'key_values',
  about: "Readings and events under names that the robot's owner chose, one row per pair.",
  columns: {
    source: column.label("Which of the robot's data sources sent it."),
    key: column.label('Name of the reading.'),
    label: column.label('A name for display, where the robot gives one.'),
    value: column.text('The value as text. A JSON string is unquoted; anything else is as sent.'),
    value_type: column.label('`number`, `boolean`, `null`, `json` (an object or array) or `text`.'),
    number: column.nullable(column.float64('The value if it is a number. Null for an integer too long to be exact.')),
    boolean: column.nullable(column.boolean('The value if it is true or false.')),
    raw_value: column.text('The value exactly as sent.'),
    is_event: column.boolean('Whether it was sent as an occurrence rather than as a current value.'),
  },
})
