import { column } from '../column.ts'
import { eventTable } from '../table.ts'

export const images = eventTable({
  name: 'images',
  about: 'Camera frames and other pictures.',
  columns: {
    kind: column.label('`camera` or `custom`.'),
    source: column.label('The camera or data source.'),
    width: column.nullable(column.int64('Pixels, if the robot said.')),
    height: column.nullable(column.int64('Pixels, if the robot said.')),
    image: column.bytes('The image file, usually JPEG.'),
  },
})

export const logs = eventTable({
  name: 'logs',
  about: "Lines of robots' logs.",
  columns: {
    source: column.label('Which log, such as `rosout`.'),
    line: column.int32('Place of the line in its message, from 1. The lines of a message share a time.'),
    message: column.text('The text of the line.'),
    repeats: column.int32('How many times in a row it was logged.'),
    lines_skipped: column.boolean('Whether the robot dropped text after this line.'),
  },
})

export const textFiles = eventTable({
  name: 'text_files',
  about: 'Excerpts of files that robots watch.',
  columns: {
    source: column.label('The data source that watches the file.'),
    content: column.bytes('The excerpt, uncompressed. It may begin or end within a character.'),
    offset_bytes: column.nullable(column.int32('Where in the file the excerpt begins.')),
    file_bytes: column.nullable(column.int32('Size of the whole file, in bytes.')),
  },
})

export const files = eventTable({
  name: 'files',
  about: 'Log files and bags that robots hold, one row per file and report.',
  columns: {
    kind: column.label('`log`, `rosbag` or `databag`.'),
    name: column.text('Name of the file.'),
    on_robot: column.boolean('Whether the robot still has it.'),
    uploading: column.boolean('Whether an upload is under way.'),
    url: column.text('Where it was uploaded to. Empty until then.'),
    size_kib: column.int64('Size in KiB.'),
    modified_at: column.nullable(column.time('When a log file was last written.')),
    started_at: column.nullable(column.time("When a bag's recording began.")),
    ended_at: column.nullable(column.time("When a bag's recording ended.")),
    topics: column.array(column.text('The ROS topics in a bag.')),
    properties: column.map(column.text("A bag's own labels.")),
  },
})
